package linode

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/linode/linodego"
	"gopkg.in/ini.v1"

	"holdfast/internal/home"
	"holdfast/internal/linode/executor"
	tf "holdfast/internal/tfserver"
)

var (
	versionPattern = regexp.MustCompile(`^v[0-9][a-z0-9]*$`)
	tokenPattern   = regexp.MustCompile(`^[!-~]+$`)
)

// settings takes each value from the argument, else the environment, else the
// profile, as the official provider does.
func (c *Config) settings() (executor.Settings, error) {
	var s executor.Settings
	profile, err := c.profile()
	if err != nil {
		return s, err
	}
	switch s.Token = cmp.Or(argument(c.Token, linodego.APIEnvVar), profile.APIToken); {
	case s.Token == "":
		return s, tf.Errorf("token", "there is no API token; set token or %s, or give config_path a file with one", linodego.APIEnvVar)
	case !tokenPattern.MatchString(s.Token):
		return s, tf.Errorf("token", "it holds a space, a line break or another character that no token has; give the token alone")
	}

	var versionInURL string
	if s.URL, versionInURL, err = splitURL(cmp.Or(argument(c.URL, linodego.APIHostVar), profile.APIURL, linodego.APIHost)); err != nil {
		return s, tf.At("url", err)
	}
	s.APIVersion = cmp.Or(argument(c.APIVersion, linodego.APIVersionVar), versionInURL, profile.APIVersion, linodego.APIVersion)
	if s.APIVersion = strings.ToLower(strings.Trim(s.APIVersion, "/")); !versionPattern.MatchString(s.APIVersion) {
		return s, tf.Errorf("api_version", "%q is not a version; use v4 or v4beta", s.APIVersion)
	}
	if s.RootCAs, err = rootCAs(argument(c.APICAPath, linodego.APIHostCert)); err != nil {
		return s, tf.At("api_ca_path", err)
	}
	s.UserAgent = strings.TrimSpace(argument(c.UAPrefix, "LINODE_UA_PREFIX") + " holdfast " + linodego.DefaultUserAgent)
	return s, c.setDelays(&s)
}

func argument(value tf.String, variable string) string {
	return cmp.Or(strings.TrimSpace(value.Get()), strings.TrimSpace(os.Getenv(variable)))
}

func (c *Config) setDelays(s *executor.Settings) error {
	poll := c.EventPollMS.Get()
	if text := strings.TrimSpace(os.Getenv("LINODE_EVENT_POLL_MS")); poll == 0 && text != "" {
		var err error
		if poll, err = strconv.ParseInt(text, 10, 64); err != nil {
			return fmt.Errorf("LINODE_EVENT_POLL_MS is %q; set it to a whole number of milliseconds", text)
		}
	}
	for _, delay := range []struct {
		name         string
		milliseconds int64
		into         *time.Duration
	}{
		{"event_poll_ms", cmp.Or(poll, 4000), &s.PollInterval},
		{"min_retry_delay_ms", cmp.Or(c.MinRetryDelayMS.Get(), 100), &s.MinRetryDelay},
		{"max_retry_delay_ms", cmp.Or(c.MaxRetryDelayMS.Get(), 30000), &s.MaxRetryDelay},
	} {
		if delay.milliseconds < 0 || delay.milliseconds > time.Hour.Milliseconds() {
			return tf.Errorf(delay.name, "%d ms is out of range; choose between 1 ms and an hour", delay.milliseconds)
		}
		*delay.into = time.Duration(delay.milliseconds) * time.Millisecond
	}
	return nil
}

// splitURL takes off a version at the end, as Linode's documents write it. Its
// errors do not repeat the URL, which may hold a password.
func splitURL(text string) (base, version string, err error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "":
		return "", "", errors.New("it is not an address such as https://" + linodego.APIHost)
	case u.User != nil:
		return "", "", errors.New("it holds a user name or password; leave them out, and set token")
	}
	u.Path = strings.TrimRight(u.Path, "/")
	if folder, last := path.Split(u.Path); versionPattern.MatchString(strings.ToLower(last)) {
		u.Path, version = strings.TrimRight(folder, "/"), last
	}
	return u.Scheme + "://" + u.Host + u.Path, version, nil
}

// profile reads the file itself, since linodego does not tell what it found.
func (c *Config) profile() (linodego.ConfigProfile, error) {
	var profile linodego.ConfigProfile
	chosenPath, chosenName := argument(c.ConfigPath, linodego.APIConfigEnvVar), argument(c.ConfigProfile, linodego.APIConfigProfileEnvVar)
	location := home.Expand(cmp.Or(chosenPath, "~/.config/linode"))
	content, err := os.ReadFile(location)
	if err != nil {
		if chosenPath == "" && chosenName == "" || errors.Is(err, fs.ErrNotExist) && argument(c.Token, linodego.APIEnvVar) != "" {
			return profile, nil
		}
		return profile, tf.At("config_path", err)
	}
	file, err := ini.InsensitiveLoad(content)
	if err != nil { // It quotes the line, which may be a token.
		return profile, tf.Errorf("config_path", "%s is not an INI file; write a [profile] line, then token = ...", location)
	}
	if chosenName != "" && !file.HasSection(chosenName) {
		return profile, tf.Errorf("config_profile", "%s has no profile %q; it has %s", location, chosenName, strings.Join(file.SectionStrings(), ", "))
	}
	for _, name := range []string{linodego.DefaultConfigProfile, chosenName} {
		if err := file.Section(name).MapTo(&profile); err != nil {
			return profile, tf.At("config_path", err)
		}
	}
	return profile, nil
}

func rootCAs(location string) (*x509.CertPool, error) {
	if location == "" {
		return nil, nil
	}
	content, err := os.ReadFile(home.Expand(location))
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s holds no certificate; give a PEM file", location)
	}
	return roots, nil
}
