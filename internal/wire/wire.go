// Package wire reads and writes the packets of libvirt's RPC protocol, for the
// little that go-libvirt cannot do.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/digitalocean/go-libvirt"
)

// Kind is the type of a packet.
type Kind uint32

// The kinds.
const (
	Call       Kind = 0
	Reply      Kind = 1
	Stream     Kind = 3
	StreamHole Kind = 6
)

// Status says whether a reply is an error, and whether a stream goes on.
type Status uint32

// The statuses.
const (
	OK Status = iota
	Failed
	Continue
)

// The procedures that are called without go-libvirt, from remote_protocol.x.
const (
	ConnectOpen  = 1
	AuthList     = 66
	AuthPolkit   = 70
	VolumeUpload = 208
)

// HeaderSize is the length of a packet with no payload.
const HeaderSize = 28

const (
	remoteProgram   = 0x20008086
	protocolVersion = 1
	// sizeLimit is libvirt's own.
	sizeLimit = 32<<20 + 4

	procedureAt, kindAt, statusAt = 12, 16, 24
)

// ErrMalformed is what is not a packet of libvirt's.
var ErrMalformed = errors.New("the daemon's answer is malformed")

// Packet is a header and a payload. Its methods append to it, in XDR.
type Packet []byte

// New starts a packet in a buffer, which may be nil. All have one serial, so each
// call must wait for the one before.
func New(buffer []byte, procedure uint32, kind Kind, status Status) Packet {
	const lengthToCome, serial = 0, 1
	return Packet(buffer[:0]).Uint32(lengthToCome, remoteProgram, protocolVersion, procedure, uint32(kind), serial, uint32(status))
}

// Uint32 appends numbers.
func (p Packet) Uint32(values ...uint32) Packet {
	for _, value := range values {
		p = binary.BigEndian.AppendUint32(p, value)
	}
	return p
}

// Uint64 appends a number.
func (p Packet) Uint64(value uint64) Packet { return binary.BigEndian.AppendUint64(p, value) }

// Text appends a string.
func (p Packet) Text(value string) Packet {
	p = append(p.Uint32(uint32(len(value))), value...)
	return append(p, make([]byte, -len(value)&3)...)
}

// Bytes returns the packet with its length filled in.
func (p Packet) Bytes() []byte {
	binary.BigEndian.PutUint32(p, uint32(len(p)))
	return p
}

// Read returns the next packet.
func Read(r io.Reader) (Packet, error) {
	p := make(Packet, HeaderSize)
	if _, err := io.ReadFull(r, p); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(p)
	if length < HeaderSize || length > sizeLimit {
		return nil, fmt.Errorf("%w: a packet of %d bytes", ErrMalformed, length)
	}
	p = append(p, make([]byte, length-HeaderSize)...)
	if _, err := io.ReadFull(r, p.Payload()); err != nil {
		return nil, err
	}
	return p, nil
}

// Procedure returns the number of the procedure that the packet belongs to.
func (p Packet) Procedure() uint32 { return binary.BigEndian.Uint32(p[procedureAt:]) }

// Kind returns the packet's type.
func (p Packet) Kind() Kind { return Kind(binary.BigEndian.Uint32(p[kindAt:])) }

// Payload returns what follows the header.
func (p Packet) Payload() []byte { return p[HeaderSize:] }

// Err returns the [libvirt.Error] that the packet carries, if any.
func (p Packet) Err() error {
	if Status(binary.BigEndian.Uint32(p[statusAt:])) != Failed {
		return nil
	}
	// A remote_error starts with its code, its domain, whether it has a message, and
	// the message's length and text.
	const lengthAt, textAt = 12, 16
	payload := p.Payload()
	if len(payload) < textAt {
		return ErrMalformed
	}
	text := payload[textAt:]
	text = text[:min(uint64(len(text)), uint64(binary.BigEndian.Uint32(payload[lengthAt:])))]
	return libvirt.Error{Code: binary.BigEndian.Uint32(payload), Message: string(text)}
}

// AuthMethod is a way to log in.
type AuthMethod uint32

// The methods, other than none.
const (
	SASL   AuthMethod = 1
	Polkit AuthMethod = 2
)

// AuthMethods returns the ways to log in that a reply to [AuthList] offers.
func (p Packet) AuthMethods() (methods []AuthMethod) {
	const size = 4
	for rest := p[min(HeaderSize+size, len(p)):]; len(rest) >= size; rest = rest[size:] {
		methods = append(methods, AuthMethod(binary.BigEndian.Uint32(rest)))
	}
	return methods
}
