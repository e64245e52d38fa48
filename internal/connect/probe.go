package connect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"syscall"

	"holdfast/internal/wire"
)

const noiseLimit = 64 << 10

var errNotLibvirt = errors.New("the other end did not answer as a libvirt daemon; check the port and the transport of the URI, and the daemon's log")

// probed returns the stream once a daemon has answered on it, and otherwise
// closes it. That also clears the stream of whatever a login script has printed.
func probed(ctx context.Context, conn net.Conn) (net.Conn, error) {
	if err := during(ctx, conn, func() error { return probe(conn) }); err != nil {
		return nil, err
	}
	return conn, nil
}

// during runs an exchange that takes no context, and closes the connection if the
// exchange fails or the context ends first.
func during(ctx context.Context, conn io.Closer, exchange func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := exchange()
	if !stop() {
		return context.Cause(ctx)
	}
	if err != nil {
		_ = conn.Close()
	}
	return err
}

// probe makes the one call that needs no login and changes nothing.
func probe(conn io.ReadWriter) error {
	// If this fails, reading tells why.
	_, _ = conn.Write(wire.New(nil, wire.AuthList, wire.Call, wire.OK).Bytes())

	// The header starts with the length, and ends with a status.
	const word = 4
	signature := wire.New(nil, wire.AuthList, wire.Reply, wire.OK)[word : wire.HeaderSize-word]
	var seen []byte
	for next := make([]byte, 1); len(seen) < wire.HeaderSize || !bytes.HasSuffix(seen[:len(seen)-word], signature); seen = append(seen, next[0]) {
		_, err := io.ReadFull(conn, next)
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || len(seen) > noiseLimit {
			return errNotLibvirt
		}
		if err != nil {
			return err
		}
	}
	offer, err := wire.Read(io.MultiReader(bytes.NewReader(seen[len(seen)-wire.HeaderSize:]), conn))
	switch {
	case errors.Is(err, wire.ErrMalformed):
		return errNotLibvirt
	case err != nil:
		return fmt.Errorf("reading the daemon's first answer: %w", err)
	case slices.Equal(offer.AuthMethods(), []wire.AuthMethod{wire.SASL}):
		return lastingf("the daemon asks for a SASL login, which is not supported; connect with qemu+ssh, or with qemu+tls and a client certificate")
	}
	return nil
}
