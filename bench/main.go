// Command bench measures simpoll beside River and Asynq. `make bench ARGS=-h` lists its scenarios and flags.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/report"
	"github.com/simpoll/simpoll/bench/internal/role"
	"github.com/simpoll/simpoll/bench/internal/scenario"
)

func main() {
	if role.Play() {
		return
	}
	log.SetFlags(log.Ltime)
	p, err := parse(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var l lab.Lab
	err = errors.Join(p.run(ctx, &l), l.Close())
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// run prints each scenario as it ends. One that fails does not stop the others, and a missed target is no failure.
func (p plan) run(ctx context.Context, l *lab.Lab) (err error) {
	for _, folder := range []string{p.out, p.Profiles} {
		if folder != "" {
			err = errors.Join(err, os.MkdirAll(folder, 0o755))
		}
	}
	if err = errors.Join(err, l.Open(ctx)); err != nil {
		return err
	}
	results := &report.Report{Command: fmt.Sprintf("make bench ARGS=%q", strings.Join(os.Args[1:], " "))}
	if results.Machine, err = l.Describe(ctx); err != nil {
		return err
	}
	var peers []scenario.Peer
	if slices.Contains(p.peers, "river") {
		peers = append(peers, scenario.River(l))
	}
	if slices.Contains(p.peers, "asynq") {
		if asynq, err := scenario.Asynq(ctx, l); err != nil {
			log.Print("going on without Asynq: ", err)
			results.Machine = append(results.Machine, "Asynq could not be built, and was left out")
		} else {
			peers = append(peers, asynq)
		}
	}
	for _, peer := range peers {
		results.Machine = append(results.Machine, peer.Name+" "+peer.Version())
	}
	for _, s := range p.scenarios {
		if ctx.Err() != nil {
			break
		}
		log.Print("running ", s.Name)
		section := s.Run(ctx, l, peers, p.Options)
		results.Sections = append(results.Sections, section)
		if fmt.Print(section.Markdown()); section.Error != "" {
			err = errors.Join(err, fmt.Errorf("%s: %s", s.Name, section.Error))
		}
	}
	fmt.Print(results.Summary())
	return errors.Join(err, p.save(results))
}

func (p plan) save(results *report.Report) error {
	if p.out == "" {
		return nil
	}
	encoded, err := json.MarshalIndent(results, "", "  ")
	files := map[string]string{"results.json": string(encoded) + "\n", "results.md": results.Summary()}
	for _, section := range results.Sections {
		if files["results.md"] += "\n" + section.Markdown(); len(section.Measures) > 0 {
			files[section.Name+".svg"] = section.Chart()
		}
	}
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(p.out, name), []byte(text), 0o644))
	}
	return err
}
