package xmlschema

import (
	"github.com/beevik/etree"

	"holdfast/internal/domxml"
	tf "holdfast/internal/tfserver"
)

// adopt returns the mirror of an object that is being imported.
func (d document[T]) adopt(stored *etree.Element) (mirror, error) {
	stored = stored.Copy()
	domxml.EditNotes(stored, func(notes *domxml.Notes) { *notes = domxml.Notes{} })
	attributes, err := d.observe(stored)
	return mirror{Definition: tf.Known(attributes)}, err
}

// last returns what the configuration asked for before a change. Imported state
// holds everything, so only the part that the configuration speaks of counts, and
// the rest is not erased. Then it also reports whether that part already matches.
func (d document[T]) last(prior, planned mirror) (attributes tf.Object, matchesImport bool, err error) {
	if !prior.Definition.Imported() {
		return prior.Definition.Get(), false, nil
	}
	c := &comparison{claimsLists: true}
	attributes, err = d.compareTo(c, assume(planned.Definition.Get(), prior.Definition.Get()), prior.Definition.Get())
	return attributes, len(c.found) == 0 && tf.IsFullyKnown(planned.Definition.Get()), err
}

// renderLast returns the definition of [document.last].
func (d document[T]) renderLast(name tf.String, prior, planned mirror) (*etree.Element, error) {
	attributes, _, err := d.last(prior, planned)
	if err != nil {
		return nil, err
	}
	return d.render(name, attributes)
}

// keepImport makes an empty plan of one that asks an imported object for nothing
// but what it has. The keep function puts back what the import found.
func keepImport[M any](c *tf.Change[M], keep func(planned, prior *M)) {
	kept := *c.Planned
	if keep(&kept, c.Prior); tf.Equal(&kept, c.Prior) {
		*c.Planned = kept
	}
}
