package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/simpoll/simpoll/bench/internal/scenario"
)

// A plan is what the command line asks for.
type plan struct {
	scenario.Options
	scenarios []scenario.Scenario
	peers     []string
	out       string
}

const leastCards = 1000

func parse(args []string) (p plan, err error) {
	flags := pflag.NewFlagSet("bench", pflag.ExitOnError)
	flags.IntVar(&p.Cards, "cards", 1_000_000, "cards in the fleet")
	flags.IntVar(&p.SmallCards, "small-cards", 10_000, "cards in the fleet that wide compares with")
	seconds := flags.Int("seconds", 6, "length of each measured window")
	flags.IntVar(&p.Repeats, "repeats", 3, "windows for each median")
	flags.DurationVar(&p.Warmup, "warmup", 3*time.Second, "time before the first window")
	flags.StringSliceVar(&p.peers, "peers", []string{"river", "asynq"}, "the peers to run, or none")
	flags.IntVar(&p.Seeds, "seeds", 3, "fleets of each shape that overage replays")
	flags.IntVar(&p.FirstSeed, "first-seed", 101, "the seed of the first of them")
	flags.StringVar(&p.Profiles, "profiles", "", "a folder for CPU and heap profiles of simpoll's services, and Redis's time by command")
	flags.StringVar(&p.out, "out", "", "a folder for results.md, results.json and an SVG chart of each scenario")
	flags.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: make bench ARGS=\"[flags] [scenario...]\"\n\nScenarios (* runs only by name):")
		for _, s := range scenario.All {
			if s.ByName {
				s.Name += " *"
			}
			fmt.Fprintf(os.Stderr, "  %-12s %s\n", s.Name, s.About)
		}
		fmt.Fprint(os.Stderr, "\nFlags:\n", flags.FlagUsages())
	}
	if err := flags.Parse(args); err != nil {
		return p, err
	}
	p.Window = time.Duration(*seconds) * time.Second
	if min(p.Cards, p.SmallCards) < leastCards || min(*seconds, p.Repeats, p.Seeds) < 1 {
		err = fmt.Errorf("--cards and --small-cards must be %d or more, and --seconds, --repeats and --seeds 1 or more", leastCards)
	}
	for _, name := range p.peers {
		if !slices.Contains([]string{"river", "asynq", "none"}, name) {
			err = errors.Join(err, fmt.Errorf("unknown peer %q: use river, asynq or none", name))
		}
	}
	for _, name := range flags.Args() {
		i := slices.IndexFunc(scenario.All, func(s scenario.Scenario) bool { return s.Name == name })
		if i < 0 {
			return p, fmt.Errorf("unknown scenario %q: -h lists them", name)
		}
		p.scenarios = append(p.scenarios, scenario.All[i])
	}
	if flags.NArg() == 0 {
		p.scenarios = slices.DeleteFunc(slices.Clone(scenario.All), func(s scenario.Scenario) bool { return s.ByName })
	}
	return p, err
}
