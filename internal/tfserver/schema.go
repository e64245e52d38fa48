package tfserver

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// object is the schema of a model struct.
type object struct {
	fields []field
	typ    tftypes.Object
}

type field struct {
	index                     []int
	name, doc, deprecated     string
	fallback                  string // the default tag
	typ                       tftypes.Type
	nested                    *object      // of a block or a nested attribute
	attributes                []*Attribute // of an open field
	required, computed        bool
	filled, inherit, adopt    bool
	exact, replace, writeOnly bool
	block, max1, set          bool
	sensitive, isNested, open bool
}

var objects sync.Map // reflect.Type to func() *object

// objectOf makes each schema once, though core asks about many resources at a time.
func objectOf(t reflect.Type) *object {
	read, ok := objects.Load(t)
	if !ok {
		read, _ = objects.LoadOrStore(t, sync.OnceValue(func() *object { return readObject(t) }))
	}
	return read.(func() *object)()
}

// readObject reads a struct's tags. A wrong tag is a programming error, which
// any test that serves the schema runs into.
func readObject(t reflect.Type) *object {
	o := &object{typ: tftypes.Object{AttributeTypes: map[string]tftypes.Type{}}}
	for _, declared := range reflect.VisibleFields(t) {
		if _, tagged := declared.Tag.Lookup("tf"); tagged {
			f := parseField(declared)
			o.fields = append(o.fields, f)
			if !f.open {
				o.typ.AttributeTypes[f.name] = f.typ
			}
		}
	}
	if model, ok := reflect.TypeAssert[Open](reflect.New(t)); ok {
		o.addOpen(model)
	}
	return o
}

func parseField(declared reflect.StructField) field {
	words := strings.Split(declared.Tag.Get("tf"), ",")
	f := field{
		index:      declared.Index,
		name:       words[0],
		doc:        declared.Tag.Get("doc"),
		deprecated: declared.Tag.Get("deprecated"),
		fallback:   declared.Tag.Get("default"),
	}
	options := map[string]*bool{
		"required": &f.required, "computed": &f.computed, "filled": &f.filled,
		"inherit": &f.inherit, "adopt": &f.adopt, "exact": &f.exact, "replace": &f.replace,
		"sensitive": &f.sensitive, "writeonly": &f.writeOnly, "block": &f.block, "max1": &f.max1, "set": &f.set,
		"nested": &f.isNested, "open": &f.open,
	}
	for _, word := range words[1:] {
		option, ok := options[word]
		if !ok {
			panic(fmt.Sprintf("field %s has the unknown option %q", declared.Name, word))
		}
		*option = true
	}
	if f.open {
		return f
	}
	if f.typ = typeOf(declared.Type); f.set {
		f.typ = tftypes.Set{ElementType: f.typ.(tftypes.List).ElementType}
	}
	if f.block || f.isNested {
		content := contentType(declared.Type)
		if content.Kind() == reflect.Slice {
			content = content.Elem()
		}
		f.nested = objectOf(content)
	}
	return f
}

func contentType(t reflect.Type) reflect.Type {
	if c, ok := asCell(reflect.New(t).Elem()); ok {
		return c.content.Type()
	}
	return t
}

func typeOf(t reflect.Type) tftypes.Type {
	switch t = contentType(t); t.Kind() {
	case reflect.String:
		return tftypes.String
	case reflect.Int64:
		return tftypes.Number
	case reflect.Bool:
		return tftypes.Bool
	case reflect.Slice:
		return tftypes.List{ElementType: typeOf(t.Elem())}
	case reflect.Map:
		return tftypes.Map{ElementType: typeOf(t.Elem())}
	case reflect.Struct:
		return objectOf(t).typ
	default:
		panic(fmt.Sprintf("%s has no Terraform type", t))
	}
}

// in returns the field's Value within a model.
func (f field) in(model reflect.Value) cell {
	c, _ := asCell(model.FieldByIndex(f.index))
	return c
}

func (f field) isRepeated() bool {
	_, single := f.typ.(tftypes.Object)
	return f.block && !single
}

func (f field) setDefault(c cell) {
	c.presence = known
	if c.content.Kind() == reflect.String {
		c.content.SetString(f.fallback)
	} else if err := json.Unmarshal([]byte(f.fallback), c.content.Addr().Interface()); err != nil {
		panic(fmt.Sprintf("default of %s: %v", f.name, err))
	}
}

// describe renders the schema. Where lenient, optional attributes are marked
// computed, for only then may a plan keep the "" or 0 of older state when the
// configuration says nothing.
func (o *object) describe(doc string, lenient bool) *tfprotov6.SchemaBlock {
	block := &tfprotov6.SchemaBlock{Description: doc, DescriptionKind: tfprotov6.StringKindMarkdown}
	for _, f := range o.fields {
		switch {
		case f.open:
			block.Attributes = append(block.Attributes, describeAll(f.attributes)...)
		case f.block:
			block.BlockTypes = append(block.BlockTypes, f.describeBlock(lenient))
		default:
			block.Attributes = append(block.Attributes, f.describeAttribute(lenient))
		}
	}
	return block
}

func (f field) describeAttribute(lenient bool) *tfprotov6.SchemaAttribute {
	doc := f.doc
	if f.fallback != "" {
		doc += " Defaults to `" + f.fallback + "`."
	}
	described := &tfprotov6.SchemaAttribute{
		Name:            f.name,
		Type:            f.typ,
		Description:     doc,
		DescriptionKind: tfprotov6.StringKindMarkdown,
		Required:        f.required,
		Optional:        !f.required && !f.computed,
		Computed:        f.computed || f.filled || lenient && !f.required && !f.writeOnly && !f.exact,
		Sensitive:       f.sensitive,
		WriteOnly:       f.writeOnly,
		Deprecated:      f.deprecated != "",
	}
	if f.isNested {
		described.Type, described.NestedType = nil, nestedType(f.nested.describe("", false).Attributes, elementType(f.typ) != nil)
	}
	return described
}

func (f field) describeBlock(lenient bool) *tfprotov6.SchemaNestedBlock {
	// Core cannot pair up the members of a set that has computed attributes.
	block := &tfprotov6.SchemaNestedBlock{TypeName: f.name, Block: f.nested.describe(f.doc, lenient && !f.set)}
	switch {
	case f.set:
		block.Nesting = tfprotov6.SchemaNestedBlockNestingModeSet
	case f.isRepeated():
		block.Nesting = tfprotov6.SchemaNestedBlockNestingModeList
	default:
		block.Nesting = tfprotov6.SchemaNestedBlockNestingModeSingle
	}
	if f.max1 {
		block.MaxItems = 1
	}
	return block
}

// walk visits every field of a model and of its blocks, parents first.
func (o *object) walk(model reflect.Value, path string, visit func(f field, c cell, path string)) {
	for _, f := range o.fields {
		c, at := f.in(model), child(path, f.name)
		visit(f, c, at)
		switch {
		case f.isRepeated():
			for i := range c.content.Len() {
				f.nested.walk(c.content.Index(i), Index(at, i), visit)
			}
		case f.block && c.IsKnown():
			f.nested.walk(c.content, at, visit)
		}
	}
}

func schemaOf[M any]() *object { return objectOf(reflect.TypeFor[M]()) }

func walk[M any](model *M, visit func(f field, c cell, path string)) {
	schemaOf[M]().walk(reflect.ValueOf(model).Elem(), "", visit)
}
