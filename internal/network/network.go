// Package network creates, changes and deletes networks, and keeps running
// guests connected through it all.
package network

import (
	"context"
	"errors"
	"fmt"

	"github.com/beevik/etree"
	"github.com/google/uuid"

	"holdfast/internal/domxml"
	"holdfast/internal/netxml"
	"holdfast/internal/plan"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// The values of [domxml.Notes.Unfinished] in a network's definition.
const (
	creating     = "create"
	editing      = "edit"
	reconnecting = "reconnect"
)

// Spec is what a network should be after a create or an update.
type Spec struct {
	// Last and Desired are what the configuration asked for before, and asks for now.
	Last, Desired *etree.Element
	Autostart     bool
	// AllowRestart consents to one restart, for changes that cannot be live.
	AllowRestart bool
}

// Status is a network as libvirt holds it.
type Status struct {
	// Live is nil while the network is stopped.
	Persistent, Live *etree.Element
	Autostart        bool
}

// Serving reports whether the network runs with all its guests connected.
func (s Status) Serving() bool {
	return s.Live != nil && domxml.ReadNotes(s.Persistent).Unfinished != reconnecting
}

// HalfEdited reports whether a change of records was cut short, so that the two
// definitions may disagree until it is made again. A refresh that forgot a record
// now would leave it in the definition that still has it.
func (s Status) HalfEdited() bool { return domxml.ReadNotes(s.Persistent).Unfinished == editing }

// Pending names the changes that the network will get when it next starts.
func (s Status) Pending() []string { return plan.NetworkPending(s.Persistent, s.Live) }

// Records returns the stored definition with the running network's records, which
// someone may have changed there alone. It is nil if the two cannot be compared.
func (s Status) Records() *etree.Element {
	if s.Live == nil || len(s.Pending()) > 0 {
		return nil
	}
	return netxml.WithRecordsOf(s.Persistent, s.Live)
}

// Inspect returns a network's status.
func Inspect(ctx context.Context, n virt.Network) (status Status, err error) {
	if status.Persistent, status.Live, err = n.Definitions(ctx); err == nil {
		status.Autostart, err = n.Autostart(ctx)
	}
	return status, err
}

// Create makes a network and starts it. Until it is done the network is noted as
// unfinished, so that a later run knows it for its own leftover. A network that
// is returned along with an error may exist, and is the caller's to remove.
func Create(ctx context.Context, client *virt.Client, spec Spec) (virt.Network, error) {
	definition := spec.Desired.Copy()
	id, err := uuid.Parse(xmltree.Get(definition, "uuid"))
	if err != nil {
		id = uuid.New()
	}
	xmltree.Set(definition, "uuid", id.String())
	n := client.Network(id, xmltree.Get(definition, "name"))
	unlock, err := n.Lock(ctx)
	if err != nil {
		return virt.Network{}, err
	}
	defer unlock()

	if existing, err := discard(ctx, client, n.Name()); errors.Is(err, virt.ErrUnsupported) {
		return virt.Network{}, fmt.Errorf("this libvirt has no network driver, as on macOS; give domains an interface with no network instead: %w", err)
	} else if err != nil {
		return virt.Network{}, err
	} else if existing != nil {
		return virt.Network{}, fmt.Errorf("a network of that name already exists; choose another name, or import it with the id %s", existing.UUID())
	}
	if err := bringUp(ctx, n, definition, spec.Autostart); err != nil {
		return abandon(ctx, n, err)
	}
	return n, nil
}

// abandon removes a network whose create failed. It returns the network if that
// may have been finished after all, for no later run could then tell whose it is.
func abandon(ctx context.Context, n virt.Network, failure error) (kept virt.Network, err error) {
	err = virt.CleanUp(ctx, failure, func(ctx context.Context) error {
		err := Delete(ctx, n)
		if err != nil && errors.Is(failure, errFinish) {
			kept = n
		}
		return err
	})
	return kept, err
}

func bringUp(ctx context.Context, n virt.Network, definition *etree.Element, autostart bool) error {
	if err := define(ctx, n, definition, creating); err != nil {
		return err
	}
	if err := n.SetAutostart(ctx, autostart); err != nil {
		return err
	}
	return start(ctx, n)
}

// discard removes the named network if it is the leftover of an unfinished
// create, and otherwise returns it.
func discard(ctx context.Context, client *virt.Client, name string) (*virt.Network, error) {
	existing, err := client.LookUpNetwork(ctx, name)
	if err != nil {
		return nil, virt.Ignore(err, virt.ErrNotFound)
	}
	definition, err := existing.Persistent(ctx)
	if err != nil || domxml.ReadNotes(definition).Unfinished != creating {
		return &existing, err
	}
	return nil, Delete(ctx, existing)
}

func define(ctx context.Context, n virt.Network, definition *etree.Element, unfinished string) error {
	domxml.EditNotes(definition, func(notes *domxml.Notes) { notes.Unfinished = unfinished })
	_, err := n.Client().DefineNetwork(ctx, definition)
	if virt.Refused(err) {
		return fmt.Errorf("libvirt refuses the definition: %w", err)
	}
	return err
}

// Delete stops a network and removes it.
func Delete(ctx context.Context, n virt.Network) error {
	if err := virt.Ignore(n.Stop(ctx), virt.ErrWrongState, virt.ErrNotFound); err != nil {
		return err
	}
	return virt.Ignore(n.Undefine(ctx), virt.ErrNotFound)
}
