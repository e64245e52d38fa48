package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/linode/fake"
	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

// badInput is an instance's arguments, and what the error about them matches.
type badInput struct {
	arguments []string
	message   string
}

func bad(message string, arguments ...string) badInput { return badInput{arguments, message} }

// requireRefused plans all the inputs at once, each in a file of its own.
func (l *lab) requireRefused(inputs ...badInput) {
	l.writeModule(l.rest)
	for i, input := range inputs {
		resource := fmt.Sprintf("resource \"linode_instance\" \"bad%d\" {\nregion = \"us-east\"\n%s\n}\n", i, strings.Join(input.arguments, "\n"))
		require.NoError(l.t, l.workspace.WriteFile(fmt.Sprint(i, ".tf"), resource))
	}
	plan, err := l.workspace.Plan(l.t.Context())
	assert.NotContains(l.t, workspacetest.Failure(l.t, plan.Result, err), "s3cr")
	byFile := map[string]string{}
	for _, diagnostic := range plan.Errors {
		byFile[diagnostic.Range.Filename] += diagnostic.Detail
	}
	for i, input := range inputs {
		assert.Regexp(l.t, input.message, byFile[fmt.Sprint(i, ".tf")], "%q", input.arguments)
	}
	assert.Empty(l.t, l.mutations())
}

func TestInvalidConfigurations(t *testing.T) {
	newLab(t).requireRefused(
		bad(`^disk\[1\].label: "data" is already the label of disk\[0\]`, dataDisk, dataDisk),
		bad(`^disk\[1\].label: "DATA" is already`, dataDisk, disk("DATA", 1)),
		bad(`^config\[1\].label: "a" is already the label of config\[0\]`, config("a", ""), config("a", "")),
		bad(`^config\[0\].devices\[0\].sdb\[0\].disk_label: there is no disk "dta".*\["data"\]`, dataDisk, config("a", "data dta")),
		bad(`already in slot sda`, dataDisk, config("a", "data data")),
		bad(`^disk\[0\].label: .*space around it`, disk("data ", 1)),
		bad(`^disk\[0\].label: .*49 characters`, disk(strings.Repeat("é", 49), 1)),
		bad(`^disk\[0\].size: 0 is out of range`, disk("data", 0)),
		bad(`^disk\[0\].size: 1.5 is not a whole number`, "disk {\nlabel = \"a\"\nsize = 1.5\n}"),
		bad(`^disk\[0\].filesystem: "xfs" is not one of`, disk("data", 1, `filesystem = "xfs"`)),
		bad(`^disk\[0\].image: a swap disk`, disk("data", 1, debian, `filesystem = "swap"`)),
		bad(`^disk\[50\]: there are 51 disks`, "dynamic \"disk\" {\nfor_each = range(51)\ncontent {\nlabel = disk.key\nsize = 1\n}\n}"),
		bad(`^config\[0\].run_level: "3" is not one of`, config("a", "", "run_level = 3")),
		bad(`^label: Linode does not take "café"`, `label = "café"`),
		bad(`^label: Linode does not take "a--b"`, `label = "a--b"`),
		bad(`^image: "debian12" is not the id`, `image = "debian12"`),
		bad(`^image: .*conflicts with disk and config blocks`, debian, dataDisk),
		bad(`^swap_size: it has no effect without image`, "swap_size = 512", dataDisk),
		bad(`^root_pass: it has no effect without image`, `root_pass = "s3cret-s3cret"`, dataDisk),
		bad(`^root_pass: .*7 to 128`, debian, `root_pass = "s3cr"`),
		bad(`^root_pass: .*line break`, debian, `root_pass = "s3cret-s3cret\n"`),
		bad(`^authorized_keys: one is not a public key`, debian, `authorized_keys = ["-----BEGIN OPENSSH PRIVATE KEY-----\ns3cr"]`),
		bad(`^tags: one element is empty`, `tags = ["a", ""]`),
		bad(`^timeouts.update: "10" is not a length of time`, "timeouts { update = 10 }"),
	)
}

func TestImpossiblePlans(t *testing.T) {
	l := newLab(t)
	l.rest = `resource "terraform_data" "later" { input = "s3cret-s3cret" }`
	l.requireRefused(
		bad(`^type: .*the disks take 51201 MB, but type g6-standard-1 has 51200 MB`, disk("a", 51200), disk("b", 1)),
		bad(`^type: .*the disks take 60000 MB`, disk("a", 60000, debian, "root_pass = terraform_data.later.output")),
		bad(`^type: .*Linode has no type g6-tiny`, `type = "g6-tiny"`),
		bad(`^swap_size: .*leave no room`, debian, "swap_size = 51200"),
		bad(`^boot_config_label: .*there is no config "b"`, config("a", ""), `boot_config_label = "b"`),
		bad(`^booted: .*no config to boot`, dataDisk, "booted = true"),
	)
}

func TestInputAsPeopleWriteIt(t *testing.T) {
	l := newLab(t)
	url := l.workspace.Env["LINODE_URL"]
	l.workspace.Env["LINODE_URL"], l.workspace.Env["LINODE_TOKEN"] = "", "overridden"
	l.provider += fmt.Sprintf("url = \" %s/v4beta/\"\ntoken = \"%s\\r\\n\"\n", url, fake.Token)
	keys := fmt.Sprintf(`authorized_keys = ["# mine\r\n%s\r\n\r\n%[1]s2\r\n"]`, publicKey)
	l.apply(`region = "US-East"`, `type = " G6-Nanode-1"`, `tags = ["Web ", "café"]`, `booted = "true"`, `image = ""`, "authorized_keys = []",
		"disk {\nlabel = \"boot\"\nsize = \"8000\"\nimage = \"Linode/Debian12\\n\"\nfilesystem = \"EXT4\"\nroot_pass = \"\"\n"+keys+"\n}",
		disk("data", 4000, `image = ""`, credentials), config("main", "BOOT data", `run_level = "Default"`, `kernel = "Linode/GRUB2"`, `comments = ""`))
	ids := l.diskIDs()
	assert.Equal(t, []string{publicKey, publicKey + "2"}, l.fake.Deployed(ids["boot"]).AuthorizedKeys)
	assert.Zero(t, l.fake.Deployed(ids["data"]))
	assert.Equal(t, "linode/grub2", l.configs()["main"].Kernel)
	assert.ElementsMatch(t, []string{"Web", "café"}, l.instance().Tags)

	tidy := l.updateStateOnly(`tags = ["café", "web"]`, disk("boot", 8000, debian, fmt.Sprintf("authorized_keys = [%q, %q]", publicKey+"2", publicKey)), dataDisk, mainConfig)
	assert.Empty(t, tidy)
}

func TestValuesKnownOnlyAtApply(t *testing.T) {
	l := newLab(t)
	later := func(size int, image string) {
		l.rest = fmt.Sprintf("resource \"terraform_data\" \"later\" {\ninput = { size = %d, image = %q, pass = %q, disks = { data = 4000 } }\n}", size, image, password)
	}
	boot := "disk {\nlabel = \"boot\"\nsize = terraform_data.later.output.size\nimage = terraform_data.later.output.image\nroot_pass = sensitive(terraform_data.later.output.pass)\n}"
	others := "dynamic \"disk\" {\nfor_each = terraform_data.later.output.disks\ncontent {\nlabel = disk.key\nsize = disk.value\n}\n}"
	later(8000, "linode/debian12")
	l.apply(boot, others, mainConfig)
	ids := l.diskIDs()
	l.jobs()

	later(9000, "linode/debian12")
	assert.Contains(t, l.applyFails(boot, others, mainConfig), "allow_restart")
	assert.Empty(t, l.jobs())

	later(9500, "linode/debian12")
	assert.Contains(t, l.update(boot, others, mainConfig, allowRestart), "not known until apply")
	later(9600, "linode/debian12")
	assert.Regexp(t, `Disk "boot" .* may be deleted`, l.update(boot, dataDisk, mainConfig, allowRestart))
	assert.Equal(t, ids, l.diskIDs())
	assert.Equal(t, 9600, l.diskSizes()["boot"])
}

func TestSecretsCauseNoDiffAndReachNoLog(t *testing.T) {
	l := newLab(t)
	logFile := filepath.Join(l.workspace.Env["TMPDIR"], "log")
	l.workspace.Env["TF_LOG"], l.workspace.Env["TF_LOG_PATH"], l.workspace.Env["LINODE_DEBUG"] = "trace", logFile, "1"
	const script, newPassword = "stackscript_id = 7\nstackscript_data = { key = \"script-secret\" }", "another-Horse-battery-9"
	l.rest = "resource \"linode_instance\" \"whole\" {\nregion = \"us-east\"\n" + debian + "\n" + credentials + "\n" + script + "\n}"
	created := l.apply(disk("boot", 8000, debian, credentials, script), dataDisk, mainConfig)

	l.rest = strings.Replace(l.rest, password, newPassword, 1)
	changed := disk("boot", 8000, debian, `root_pass = "`+newPassword+`"`, script)
	plan := l.plan(changed, dataDisk, mainConfig)
	assert.True(t, plan.Empty())
	assert.Contains(t, plan.Warnings.String(), `The new root_pass and authorized_keys of disk "boot"`)
	assert.Contains(t, plan.Warnings.String(), `The new root_pass of instance`)

	l.fake.Refuse(fake.Refusal{Method: "POST", Times: 1, Status: 400, Reason: "Bad password " + password + " or key " + publicKey})
	l.write([]string{dataDisk, changed, disk("new", 3000, debian, credentials), mainConfig})
	failed, err := l.workspace.Run(t.Context(), "apply", "-auto-approve", "-no-color")
	require.Error(t, err)
	assert.Contains(t, failed.Stderr, "(sensitive)")

	log, err := os.ReadFile(logFile)
	require.NoError(t, err)
	require.Contains(t, string(log), "Linode API: POST")
	for _, output := range []string{string(log), created.Stdout, created.Stderr, plan.Stdout, failed.Stdout, failed.Stderr} {
		for _, secret := range []string{password, newPassword, strings.Fields(publicKey)[1], "script-secret", fake.Token} {
			assert.False(t, strings.Contains(output, secret), "%s is shown", secret) //nolint:testifylint // NotContains would print the whole log.
		}
	}
}

func TestProviderArguments(t *testing.T) {
	l := newLab(t)
	env := l.workspace.Env
	env["LINODE_TOKEN"] = "wrong"
	assert.Regexp(t, `Invalid Token.*check the provider's token`, l.planFails())

	profiles := fmt.Sprintf("[default]\r\ntoken = wrong\r\napi_url = %s\r\n[Work]\r\ntoken = %s\r\n", env["LINODE_URL"], fake.Token)
	require.NoError(t, os.WriteFile(filepath.Join(env["HOME"], "profiles"), []byte(profiles), 0o600))
	delete(env, "LINODE_TOKEN")
	assert.Contains(t, l.planFails(), "there is no API token")

	delete(env, "LINODE_URL")
	l.provider += "config_path = \"~/profiles\"\nconfig_profile = \"work\"\n"
	assert.Equal(t, workspace.Create, l.plan().Actions[address])
}
