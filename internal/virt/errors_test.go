package virt

import (
	"io"
	"testing"

	"github.com/digitalocean/go-libvirt"
	"github.com/stretchr/testify/assert"
)

func TestErrorsHaveKinds(t *testing.T) {
	for name, c := range map[string]struct {
		err, kind error
		refused   bool
	}{
		"by code":       {libvirt.Error{Code: uint32(libvirt.ErrNoStorageVol), Message: "no such volume"}, ErrNotFound, true},
		"by phrase":     {libvirt.Error{Code: uint32(libvirt.ErrOperationInvalid), Message: "volume 'v' is still being allocated."}, ErrBusy, true},
		"not an answer": {io.ErrUnexpectedEOF, io.ErrUnexpectedEOF, false},
	} {
		assert.Equal(t, c.refused, Refused(classify(c.err)), name)
		assert.ErrorIs(t, classify(c.err), c.kind, name)
	}
}
