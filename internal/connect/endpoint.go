package connect

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
)

// endpoint is a remote machine and who logs in to it. Only host is never empty.
type endpoint struct {
	host, port     string
	user, password string
}

// parseEndpoint's errors lack their subject.
func parseEndpoint(u *url.URL) (endpoint, error) {
	e := endpoint{host: u.Hostname(), port: u.Port(), user: u.User.Username()}
	e.password, _ = u.User.Password()
	// ssh puts the host and the user into the shell commands of its configuration, so
	// quoting them on our side would not be enough. The patterns are slow to compile,
	// and a local URI needs neither.
	plainHost := regexp.MustCompile(`^[\pL\pN_:][\pL\pN_:.+%-]*$`)
	plainUser := regexp.MustCompile(`^([\pL\pN_](\\?[\pL\pN_.@+-])*)?$`)
	port, err := strconv.ParseUint(cmp.Or(e.port, "1"), 10, 16)
	switch {
	case e.host == "":
		// libvirt assumes localhost, where an empty variable would then put the guests.
		return e, errors.New("names no host: write one after the two slashes, even if it is localhost")
	case !plainHost.MatchString(e.host):
		return e, errors.New("has a host that is neither a name nor an address: use letters, digits, dots and inner hyphens")
	case !plainUser.MatchString(e.user):
		return e, errors.New("has a user name with special characters: set it with User in ~/.ssh/config instead")
	case err != nil || port == 0:
		return e, errors.New("has a port outside 1 to 65535")
	}
	return e, nil
}

func (e endpoint) address(defaultPort string) string {
	return net.JoinHostPort(e.host, cmp.Or(e.port, defaultPort))
}
