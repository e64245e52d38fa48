package main

import (
	"context"
	"embed"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

//go:embed fleet guest
var configs embed.FS

const (
	addedRoundTrip = 50 * time.Millisecond
	// patience is the time after which a fleet is not made again.
	patience = 2 * time.Minute
)

var emptyPlan = []string{"plan", "-json", "-detailed-exitcode"}

// rackSize is the most that one count makes. The CLI reads all of a resource's
// instances for each reference to one, and joins each to each in its graph, so a
// larger fleet is made of several racks.
const rackSize = 100

var (
	countedResources = regexp.MustCompile(`(?s)resource "\w+" "os".*`)
	countedName      = regexp.MustCompile(`([".])(os|data|ci|vm)(["[-])`)
)

func (l *lab) writeFleet(size int) error {
	config, err := configs.ReadFile("fleet/" + l.subject.schema + ".tf")
	if err != nil {
		return err
	}
	machines := countedResources.Find(config)
	for rack := 1; rack < size/rackSize; rack++ {
		config = append(config, countedName.ReplaceAll(machines, fmt.Appendf(nil, "${1}${2}%d${3}", rack))...)
	}
	l.workspace.Env["TF_VAR_n"] = strconv.Itoa(min(size, rackSize))
	return l.workspace.WriteFile("main.tf", string(config))
}

// fleet applies, plans and destroys that many stopped machines.
func fleet(size int) func(context.Context, *lab) error {
	return func(ctx context.Context, l *lab) error {
		if err := l.writeFleet(size); err != nil {
			return err
		}
		var applies, plans, distantPlans, destroys []sample
		for began := time.Now(); len(applies) < l.runs && time.Since(began) < patience; {
			applied, err := l.watch(ctx, "apply", "-auto-approve", "-json")
			if err != nil {
				return err
			}
			planned, err := l.persist(ctx, emptyPlan...)
			if err != nil {
				return err
			}
			if size <= 10 && l.subject != floor {
				l.relay.roundTrip.Store(int64(addedRoundTrip))
				distant, err := l.persist(ctx, emptyPlan...)
				if err != nil {
					return err
				}
				l.relay.roundTrip.Store(0)
				distantPlans = append(distantPlans, distant)
			}
			destroyed, err := l.persist(ctx, "destroy", "-auto-approve", "-json")
			if err != nil {
				return err
			}
			applies, plans, destroys = append(applies, applied), append(plans, planned), append(destroys, destroyed)
		}
		printRow(fmt.Sprintf("Apply, %d VMs", size), l.subject.name, applies)
		printRow(fmt.Sprintf("No-op plan, %d VMs", size), l.subject.name, plans)
		if distantPlans != nil {
			printRow(fmt.Sprintf("The same, %s away", addedRoundTrip), l.subject.name, distantPlans)
		}
		printRow(fmt.Sprintf("Destroy, %d VMs", size), l.subject.name, destroys)
		return nil
	}
}
