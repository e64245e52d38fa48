package clitest

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/linode/fake/contract"
	"holdfast/internal/testhost/workspace/workspacetest"
)

const checkout = "../../.."

func read(t *testing.T, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// The official provider cannot be downloaded in a test, so its half is left out.
func TestExample(t *testing.T) {
	l := newLab(t)
	lines := strings.Split(read(t, checkout, "examples/linode/main.tf"), "\n")
	ours := slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"linode/linode"`) })
	require.NoError(t, l.workspace.WriteFile("main.tf", strings.Join(ours, "\n")))
	require.NoError(t, l.workspace.WriteFile("key.pub", publicKey+"\n"))
	l.workspace.Env["TF_VAR_public_key_file"], l.label = "key.pub", "holdfast-example"

	_, err := l.workspace.Apply(t.Context())
	require.NoError(t, err)
	workspacetest.RequireEmptyPlan(l.t, l.workspace)
	assert.Equal(t, map[string]int{"boot": 10000, "swap": 512, "data": 8000}, l.diskSizes())
}

// schemas returns the provider's block and the instance's.
func (l *lab) schemas() (provider, instance *tfjson.SchemaBlock) {
	l.writeModule("")
	result, err := l.workspace.Run(l.t.Context(), "providers", "schema", "-json")
	require.NoError(l.t, err)
	var all tfjson.ProviderSchemas
	require.NoError(l.t, all.UnmarshalJSON([]byte(result.Stdout)))
	ours := all.Schemas["terraform.local/holdfast/linode"]
	return ours.ConfigSchema.Block, ours.ResourceSchemas["linode_instance"].Block
}

// descriptions maps the path of each attribute and block to its description.
func descriptions(block *tfjson.SchemaBlock, prefix string) map[string]string {
	found := map[string]string{}
	for name, attribute := range block.Attributes {
		found[prefix+name] = attribute.Description
	}
	for name, nested := range block.NestedBlocks {
		found[prefix+name] = nested.Block.Description
		maps.Copy(found, descriptions(nested.Block, prefix+name+"."))
	}
	return found
}

func TestEveryAttributeIsDocumented(t *testing.T) {
	provider, instance := newLab(t).schemas()
	for _, block := range []*tfjson.SchemaBlock{provider, instance} {
		for path, description := range descriptions(block, "") {
			assert.NotEmpty(t, description, path)
		}
	}
}

func TestNamesAreTheOfficialProviders(t *testing.T) {
	official, _, _ := strings.Cut(read(t, contract.Dir(t), "official-attributes.tsv"), "## linode_instance_disk")
	_, instance := newLab(t).schemas()
	var ourOwn []string
	for path := range descriptions(instance, "") {
		slot := regexp.MustCompile(`^config\.devices\.sd[a-h]\.?`)
		if name := slot.ReplaceAllString(path, ""); name != "" && !strings.Contains(official, "\n"+name+"\t") {
			ourOwn = append(ourOwn, path)
		}
	}
	implicit := []string{"id", "timeouts", "timeouts.create", "timeouts.update", "timeouts.delete"} // The list leaves out what the SDK adds.
	assert.ElementsMatch(t, append(implicit, "allow_restart", "allow_shrink", "pending_restart", "disk_ids", "config_ids"), ourOwn)
}
