package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"holdfast/internal/home"

	"github.com/kevinburke/ssh_config"
)

// sshSettings is what ssh_config says of one host, by keyword in lower case.
type sshSettings map[string][]string

// resolver finds the settings for a host.
type resolver func(context.Context, endpoint) (sshSettings, error)

// get returns the value that counts, which is the first, or "" for "none".
func (s sshSettings) get(keyword string) string {
	if values := s[keyword]; len(values) > 0 && !strings.EqualFold(values[0], "none") {
		return values[0]
	}
	return ""
}

// askSSH has OpenSSH evaluate its configuration, which opens no connection.
func askSSH(program string) resolver {
	return func(ctx context.Context, e endpoint) (sshSettings, error) {
		var stderr tail
		cmd := silentCommand(ctx, program, append(e.sshOptions(), "-G", "--", e.host)...)
		cmd.Stderr = &stderr
		output, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("reading the SSH configuration with `%s -G %s`: %s; see that this command works, "+
				"or use qemu+ssh, which needs no ssh program", program, e.host, cmp.Or(stderr.String(), err.Error()))
		}
		settings := sshSettings{}
		for line := range strings.Lines(string(output)) {
			keyword, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			settings[keyword] = append(settings[keyword], value)
		}
		return settings, nil
	}
}

// readSSHConfig is the resolver for a machine without OpenSSH.
func readSSHConfig(_ context.Context, e endpoint) (sshSettings, error) {
	path := home.Expand("~/.ssh/config")
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// To skip a file that we cannot follow could lead to another host.
	config, err := ssh_config.DecodeBytes(text)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; simplify the file, or install OpenSSH's client", path, err)
	}
	settings := sshSettings{}
	for _, keyword := range []string{
		"certificatefile", "globalknownhostsfile", "hostkeyalias", "hostname", "identityagent", "identityfile",
		"port", "proxycommand", "proxyjump", "stricthostkeychecking", "user", "userknownhostsfile",
	} {
		if settings[keyword], err = config.GetAll(e.host, keyword); err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
	}
	return settings, nil
}

// hop is one host on the way to the daemon, with all that applies to it.
type hop struct {
	// alias is the host as the URI or ProxyJump has it, and endpoint what that stands for.
	alias endpoint
	endpoint
	settings sshSettings
	// knownHosts starts with the file that new keys go to.
	knownHosts []string
	hostKeys   verification
}

// hop lets the URI win over the settings, as ssh's command line does.
func (t *Target) hop(alias endpoint, settings sshSettings) hop {
	h := hop{alias: alias, settings: settings, hostKeys: t.hostKeys}
	h.endpoint = endpoint{
		host:     strings.NewReplacer("%%", "%", "%h", alias.host).Replace(cmp.Or(settings.get("hostname"), "%h")),
		port:     cmp.Or(alias.port, settings.get("port"), sshPort),
		user:     cmp.Or(alias.user, settings.get("user"), localUser()),
		password: alias.password,
	}

	if t.knownHosts != "" {
		h.knownHosts = []string{expandPath(t.knownHosts)}
	} else {
		h.knownHosts = h.paths(strings.Fields(cmp.Or(settings.get("userknownhostsfile"), "~/.ssh/known_hosts")))
	}
	global := cmp.Or(settings.get("globalknownhostsfile"), filepath.Join(t.machine.etc, "ssh", "ssh_known_hosts"))
	h.knownHosts = append(h.knownHosts, h.paths(strings.Fields(global))...)

	if h.hostKeys == verifyAsConfigured {
		switch strings.ToLower(settings.get("stricthostkeychecking")) {
		case "no", "off", "false", "accept-new":
			h.hostKeys = verifyIfKnown
		default:
			h.hostKeys = verifyAlways
		}
	}
	return h
}

// expand replaces the tokens of ssh_config.
func (h hop) expand(text string) string {
	return strings.NewReplacer(
		"%%", "%", "%d", home.Expand("~"), "%h", h.host, "%n", h.alias.host, "%p", h.port, "%r", h.user, "%u", localUser(),
	).Replace(text)
}

func (h hop) paths(values []string) []string {
	paths := make([]string, len(values))
	for i, value := range values {
		paths[i] = expandPath(h.expand(value))
	}
	return paths
}

// keyName is the address under which known_hosts lists the host.
func (h hop) keyName() string {
	if alias := h.settings.get("hostkeyalias"); alias != "" {
		return net.JoinHostPort(alias, sshPort)
	}
	return strings.ToLower(h.address(sshPort))
}

// ssh -G writes an IPv4 address in brackets, which a URL allows only for IPv6.
var needlessBrackets = regexp.MustCompile(`\[([^:\]]*)\]`)

// parseJumps reads a ProxyJump: [user@]host[:port] or ssh:// URIs, between commas.
func parseJumps(list string) ([]endpoint, error) {
	var jumps []endpoint
	for jump := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		u, err := url.Parse("ssh://" + needlessBrackets.ReplaceAllString(strings.TrimPrefix(jump, "ssh://"), "$1"))
		if err != nil {
			return nil, fmt.Errorf("ProxyJump %q is malformed: write it like user@host:port", jump)
		}
		e, err := parseEndpoint(u)
		if err != nil {
			return nil, fmt.Errorf("ProxyJump %q %w", jump, err)
		}
		jumps = append(jumps, e)
	}
	return jumps, nil
}

func localUser() string {
	account, err := user.Current()
	if err != nil {
		return os.Getenv("USER")
	}
	return account.Username[strings.LastIndex(account.Username, `\`)+1:] // Windows puts the domain first.
}
