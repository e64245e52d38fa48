package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"

	"holdfast/internal/home"
)

const (
	sshPort = "22"
	// sshFailed is the status of ssh for its own failures. Any other is the remote command's.
	sshFailed = 255
)

// logIn chooses between the ssh program and the built-in client.
func (t *Target) logIn(ctx context.Context) (login, net.Conn, error) {
	program, insisted := t.sshProgram()
	if program == "" {
		return t.logInBuiltIn(ctx, readSSHConfig)
	}
	resolve := askSSH(program)
	settings, err := resolve(ctx, t.endpoint)
	switch {
	case err != nil && !insisted && strings.Contains(err.Error(), "No user exists for uid"):
		return t.logInBuiltIn(ctx, readSSHConfig) // A container's made-up user, for whom ssh does not run.
	case err != nil && t.command == "":
		return nil, nil, err
	case t.endpoint.password != "" && !insisted, t.transport == transportLibSSH, t.transport == transportLibSSH2:
		return t.logInBuiltIn(ctx, resolve)
	}

	l, conn, err := t.logInWithProgram(ctx, program, settings)
	if err == nil || insisted || !t.builtInMayDoBetter(err, settings) {
		return l, conn, err
	}
	// It gets its settings from ssh, so it goes to the same host by the same way.
	l, conn, builtInErr := t.logInBuiltIn(ctx, resolve)
	if builtInErr != nil {
		return nil, nil, fmt.Errorf("%w. The built-in SSH client failed too: %w", err, builtInErr)
	}
	return l, conn, nil
}

// sshProgram returns "" if there is none that would find the user's files.
func (t *Target) sshProgram() (program string, insisted bool) {
	switch {
	case t.command != "":
		return t.command, true
	case t.transport == transportSSHProgram:
		return "ssh", true
	}
	if _, err := exec.LookPath("ssh"); err != nil {
		return "", false
	}
	// CI containers move HOME and put the keys there, but ssh goes by the account.
	if own := t.machine.accountHome(); own != "" && !exists(filepath.Join(own, ".ssh")) && exists(home.Expand("~/.ssh")) {
		return "", false
	}
	return "ssh", false
}

// builtInMayDoBetter knows the two things that dmacvicar/libvirt 0.8 does and ssh
// does not: it has sshd open the socket, and it applies the URI's key and host key
// parameters to jump hosts.
func (t *Target) builtInMayDoBetter(err error, settings sshSettings) bool {
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		return false
	}
	if exit.status != sshFailed {
		return t.mayForward() && !helperFailed(err)
	}
	jumpFailed := settings.get("proxyjump") != "" && cutShort.MatchString(exit.stderr)
	return jumpFailed && (t.keyFile != "" || t.knownHosts != "" || t.hostKeys != verifyAsConfigured)
}
