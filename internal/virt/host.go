package virt

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"strings"

	"github.com/beevik/etree"
	"github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/xmltree"
)

// Capabilities returns what the host can run.
func (c *Client) Capabilities(ctx context.Context) (*libvirtxml.Caps, error) {
	return fact[libvirtxml.Caps](ctx, c, "capabilities", (*libvirt.Libvirt).ConnectGetCapabilities)
}

// DomainCapabilities returns what one kind of machine can be given.
func (c *Client) DomainCapabilities(ctx context.Context, emulator, arch, machine, domainType string) (*libvirtxml.DomainCaps, error) {
	key := strings.Join([]string{"domain capabilities", emulator, arch, machine, domainType}, "\x00")
	return fact[libvirtxml.DomainCaps](ctx, c, key, func(l *libvirt.Libvirt) (string, error) {
		return l.ConnectGetDomainCapabilities(optional(emulator), optional(arch), optional(machine), optional(domainType), 0)
	})
}

func fact[T any](ctx context.Context, c *Client, key string, rpc func(*libvirt.Libvirt) (string, error)) (*T, error) {
	return Once(ctx, c, key, func(ctx context.Context) (*T, error) {
		text, err := query(ctx, c, rpc)
		if err != nil {
			return nil, err
		}
		parsed := new(T)
		return parsed, xml.Unmarshal([]byte(text), parsed)
	})
}

func (c *Client) document(ctx context.Context, rpc func(*libvirt.Libvirt) (string, error)) (*etree.Element, error) {
	text, err := query(ctx, c, rpc)
	if err != nil {
		return nil, err
	}
	return xmltree.Parse(text)
}

// CheckFile returns an error if the hypervisor cannot open a file that a guest
// is to use. libvirt has no call for that, but the one that describes a saved
// guest fails differently for a file that is absent and one that is no such
// image, and changes nothing.
func (c *Client) CheckFile(ctx context.Context, path string) error {
	_, err := query(ctx, c, func(l *libvirt.Libvirt) (string, error) { return l.DomainSaveImageGetXMLDesc(path, 0) })
	switch {
	case errors.Is(err, errSystem):
		return fmt.Errorf("the hypervisor cannot open %s: %w", path, err)
	case Refused(err):
		return nil
	default:
		return err
	}
}

func optional(text string) libvirt.OptString {
	if text == "" {
		return nil
	}
	return libvirt.OptString{text}
}
