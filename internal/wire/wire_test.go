package wire

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"testing"

	"github.com/digitalocean/go-libvirt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func errorReply(code libvirt.ErrorNumber, message string) Packet {
	const domain, present, level = 0, 1, 2
	return New(nil, VolumeUpload, Reply, Failed).Uint32(uint32(code), domain, present).Text(message).Uint32(level)
}

func TestPacketLayout(t *testing.T) {
	packet := New(nil, VolumeUpload, StreamHole, Continue).Uint64(1 << 32).Text("abcde")
	assert.Equal(t,
		"00000030"+"20008086"+"00000001"+"000000d0"+"00000006"+"00000001"+"00000002"+"0000000100000000"+"00000005"+"6162636465000000",
		hex.EncodeToString(packet.Bytes()))
}

func TestRead(t *testing.T) {
	whole := New(nil, AuthList, Reply, OK).Uint32(2, uint32(Polkit), uint32(SASL)).Bytes()
	packet, err := Read(bytes.NewReader(whole))
	require.NoError(t, err)
	require.NoError(t, packet.Err())
	assert.EqualValues(t, AuthList, packet.Procedure())
	assert.Equal(t, Reply, packet.Kind())
	assert.Equal(t, []AuthMethod{Polkit, SASL}, packet.AuthMethods())

	_, err = Read(bytes.NewReader(whole[:len(whole)-1]))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	_, err = Read(bytes.NewBufferString("Welcome to this host, which is not libvirt\n"))
	require.ErrorIs(t, err, ErrMalformed)
}

func TestErr(t *testing.T) {
	require.ErrorIs(t, New(nil, AuthList, Reply, Failed).Err(), ErrMalformed)
	assert.Equal(t, libvirt.Error{Code: uint32(libvirt.ErrNoStorageVol), Message: "no such volume"}, errorReply(libvirt.ErrNoStorageVol, "no such volume").Err())
}

func FuzzRead(f *testing.F) {
	f.Add(New(nil, AuthList, Reply, OK).Uint32(1, uint32(Polkit)).Bytes())
	f.Add(errorReply(libvirt.ErrNoStorageVol, "no such volume").Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		input := bytes.NewReader(data)
		packet, err := Read(input)
		if err != nil {
			assert.Empty(t, packet)
			return
		}
		assert.Equal(t, data[:len(data)-input.Len()], []byte(packet))
		assert.LessOrEqual(t, 4*len(packet.AuthMethods()), len(packet.Payload()))
		if answer, refused := errors.AsType[libvirt.Error](packet.Err()); refused {
			assert.Contains(t, string(packet), answer.Message)
		}
	})
}
