//go:build unix

package connect

import (
	"context"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"holdfast/internal/wire"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// noAuthReply is a daemon's answer to the probe.
var noAuthReply = string(wire.New(nil, wire.AuthList, wire.Reply, wire.OK).Uint32(1, 0).Bytes())

// serveLoopback returns the address of a server, and the count of its clients.
func serveLoopback(t *testing.T, serve func(net.Conn)) (string, *atomic.Int32) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var clients atomic.Int32
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			clients.Add(1)
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String(), &clients
}

func answer(text string) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = io.CopyN(io.Discard, conn, wire.HeaderSize)
		_, _ = io.WriteString(conn, text)
	}
}

// script installs a shell script in the sandbox's PATH.
func (s sandbox) script(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(s.path("bin"), 0o700))
	require.NoError(t, os.WriteFile(s.path("bin/"+name), []byte("#!/bin/sh\n"+text), 0o700))
}

func TestProbeLeavesOnlyRPC(t *testing.T) {
	s := newSandbox(t)
	for _, noise := range []string{"", "Welcome\n", noAuthReply[:10]} {
		address, _ := serveLoopback(t, answer(noise+noAuthReply+"next"))
		got, err := greeting(t.Context(), s.target(t, "qemu+tcp://"+address+"/system"))
		require.NoError(t, err)
		assert.Equal(t, "next", got)
	}
	for _, text := range []string{"", "HTTP/1.1 400", strings.Repeat("x", noiseLimit+1) + noAuthReply, "\xff" + noAuthReply[1:]} {
		address, _ := serveLoopback(t, answer(text))
		_, err := s.target(t, "qemu+tcp://"+address+"/system").Dial(t.Context())
		require.ErrorIs(t, err, errNotLibvirt)
	}
}

func TestSilentHostIsGivenUpOn(t *testing.T) {
	s := newSandbox(t)
	s.script(t, "hang", "exec /bin/sleep 600")
	address, _ := serveLoopback(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	for _, uri := range []string{
		"qemu+tcp://HOST/system", "qemu+tls://HOST/system?no_verify=1", "qemu+ssh://me@HOST/system",
		"qemu+ssh://me@HOST/system?command=hang", "qemu+ext:///system?command=hang",
	} {
		t.Run(uri, func(t *testing.T) {
			target := s.target(t, strings.Replace(uri, "HOST", address, 1))
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			_, err := target.Dial(ctx)
			require.ErrorIs(t, err, context.DeadlineExceeded)

			target.machine.remotePatience = 50 * time.Millisecond
			_, err = target.Dial(t.Context())
			require.ErrorContains(t, err, "no answer within 50ms")

			target.machine.remotePatience = time.Hour
			_, again := target.Dial(t.Context())
			assert.Equal(t, err, again, "the next resource does not wait too")
		})
	}
}

func TestStreamTellsWhyItsProgramEnded(t *testing.T) {
	s := newSandbox(t)
	require.NoError(t, os.WriteFile(s.path("reply"), []byte(noAuthReply+"last words"), 0o600))
	s.script(t, "tunnel", "/bin/cat "+s.path("reply")+"; echo Connection reset. >&2; exit 255")

	conn, err := s.target(t, "qemu+ext:///system?command=tunnel").Dial(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	text, err := io.ReadAll(conn)
	assert.Equal(t, "last words", string(text))
	require.EqualError(t, err, "tunnel ended: Connection reset")
	_, err = conn.Write([]byte("more"))
	require.EqualError(t, err, "tunnel ended: Connection reset")
}

func TestDroppedLoginIsTriedAgain(t *testing.T) {
	s := newSandbox(t)
	var dropped atomic.Bool
	address, clients := serveLoopback(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 256))
		if dropped.Swap(true) {
			_, _ = io.WriteString(conn, "SSH-2.0-test\r\n"+strings.Repeat("\xff", 16))
			_, _ = io.Copy(io.Discard, conn)
		}
	})
	_, err := s.target(t, "qemu+ssh://me@"+address+"/system").Dial(t.Context())
	require.ErrorContains(t, err, "handshake failed")
	assert.EqualValues(t, 2, clients.Load(), "only a drop is worth another try")
}
