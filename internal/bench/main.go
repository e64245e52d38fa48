// The bench command measures the libvirt providers on a private host, along with
// their floors and any other builds that it is given, and prints a table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"holdfast/internal/testhost/guestimage"
	"holdfast/internal/testhost/workspace"
)

func main() {
	if program := os.Getenv(meteredEnv); program != "" {
		os.Exit(standIn(program))
	}
	classic := flag.String("classic", "", "folder with another build that has the classic schema")
	xml := flag.String("xml", "", "folder with another build that has the XML schema")
	only := flag.String("only", "", "regular expression for the benchmarks to run")
	runs := flag.Int("runs", 3, "runs that each median is taken from")
	large := flag.Int("large", 1000, "machines in the large fleet, in whole hundreds")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *classic, *xml, *only, max(*runs, 1), max(*large/rackSize, 1)*rackSize)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// subject is a provider to measure. The floors have no program.
type subject struct {
	name, program string
	// schema names its configurations.
	schema string
	ours   bool
}

var (
	floor = subject{name: "CLI alone", schema: "floor"}
	virsh = subject{name: "virsh"}
)

// bench is what all benchmarks share.
type bench struct {
	scratch string
	cli     workspace.CLI
	guest   guestimage.Image
	runs    int
}

func run(ctx context.Context, otherClassic, otherXML, only string, runs, large int) (err error) {
	selected, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	b := bench{runs: runs}
	if b.scratch, err = os.MkdirTemp("", "holdfast-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	if b.cli, err = workspace.PreferredCLI(); err != nil {
		return err
	}
	if b.guest, err = guestimage.Tiny(ctx); err != nil {
		return err
	}
	ours, err := workspace.BuildProvider(ctx, b.scratch)
	if err != nil {
		return err
	}
	classic := []subject{{"Holdfast", filepath.Join(ours, "terraform-provider-libvirt"), "classic", true}}
	xml := []subject{{"Holdfast XML", filepath.Join(ours, "terraform-provider-libvirtxml"), "xml", true}}
	if classic, err = withOther(classic, otherClassic); err != nil {
		return err
	}
	if xml, err = withOther(xml, otherXML); err != nil {
		return err
	}

	printHeader()
	for _, benchmark := range benchmarks(classic, xml, large) {
		for _, s := range benchmark.subjects {
			if name := benchmark.name + "/" + s.name; selected.MatchString(name) {
				if err := b.attempt(ctx, name, s, benchmark.run); err != nil {
					if ctx.Err() != nil || s.ours {
						return fmt.Errorf("%s: %w", name, err)
					}
					log.Printf("%s: %v", name, err)
				}
			}
		}
	}
	return nil
}

// withOther adds the build in a folder, if one is given, under the folder's name.
func withOther(ours []subject, dir string) ([]subject, error) {
	if dir == "" {
		return ours, nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), "terraform-provider-libvirt") {
			return append(ours, subject{filepath.Base(dir), filepath.Join(dir, file.Name()), ours[0].schema, false}), nil
		}
	}
	return nil, errors.Join(fmt.Errorf("%s holds no terraform-provider-libvirt", dir), err)
}

type benchmark struct {
	name     string
	subjects []subject
	run      func(context.Context, *lab) error
}

func benchmarks(classic, xml []subject, large int) []benchmark {
	floors := []subject{floor}
	return []benchmark{
		{"fleet-10", slices.Concat(floors, classic, xml), fleet(10)},
		// dmacvicar/libvirt 0.9 would take five minutes for each plan.
		{"fleet-100", slices.Concat(floors, classic, xml[:1]), fleet(100)},
		{"upload", append([]subject{virsh}, classic...), uploads},
		{"guest", slices.Concat(classic, xml), runningGuest},
		{"fleet-large", classic[:1], fleet(large)},
	}
}
