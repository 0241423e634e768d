package robustness

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/nsqio/go-nsq"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/transport"
	"github.com/simpoll/simpoll/test/rig"
)

// A fault breaks one part. Faults of different parts overlap.
type fault struct {
	name, part string
	harm       harm
	// least is how long it must last to matter.
	least  time.Duration
	inject func() (heal func())
}

// faults gives one of each kind. The seed picks their victims.
func (s *site) faults(random *rand.Rand) []fault {
	kinds := []string{"control", "dispatcher", "executor"}
	var all []fault
	for i, processes := range [][]*rig.Process{s.Controls, s.Dispatchers, s.Executors} {
		n, frozenHarm := random.IntN(2), []harm{harmless, harmless, freezesExecutor}[i]
		killed, frozen := fmt.Sprint(kinds[i], " ", n), fmt.Sprint(kinds[i], " ", 1-n)
		all = append(all,
			fault{name: "kill -9 " + killed, part: killed, inject: kill(processes[n])},
			fault{name: "freeze " + frozen, part: frozen, harm: frozenHarm, least: lease + lease/4, inject: freeze(processes[1-n])},
			tamper(kinds[i]+" to Redis", s.redisLinks[i], loseReplies),
		)
	}
	a, b := random.IntN(3), random.IntN(3)
	return append(all,
		tamper(kinds[a]+" to Redis", s.redisLinks[a], cut),
		tamper(kinds[b]+" to Redis", s.redisLinks[b], slowBy(time.Duration(10+random.IntN(300))*time.Millisecond)),
		tamper("control to PostgreSQL", s.postgresLink, pick(random, []tampering{cut, loseReplies, slowBy(50 * time.Millisecond)})),
		tamper("dispatcher to nsqd", s.nsqLinks[0], pick(random, []tampering{cut, loseReplies})),
		tamper("executor to nsqd", s.nsqLinks[1], pick(random, []tampering{cut, slowBy(time.Second)})),
		fault{name: "kill -9 nsqd", part: "nsqd", inject: s.killNSQD},
		fault{name: "repeat and delay messages", part: "nsqd", least: time.Second, inject: s.repeatMessages},
		fault{name: "crash PostgreSQL", part: "postgres", inject: s.crashPostgres},
		fault{name: "restore PostgreSQL", part: "postgres", harm: rewindsPostgres, least: time.Second, inject: func() func() { return rig.BackUp(s.t, s.postgres.URL()) }},
		fault{name: "restart Redis", part: "redis", harm: losesRedis, inject: s.crashRedis},
		fault{name: "flush Redis", part: "redis", harm: losesRedis, inject: func() func() { return func() { s.redis.Do("flushall") } }},
		fault{name: "fail over to a stale replica", part: "redis", harm: losesRedis, least: time.Second, inject: s.failOver},
	)
}

// stalls gives the faults that stop all polling, long enough that the stats must say so.
func (s *site) stalls() []fault {
	all := []fault{
		tamper("executor to nsqd", s.nsqLinks[1], cut),
		{name: "kill -9 every executor", inject: kill(s.Executors...)},
		{name: "kill -9 every dispatcher", inject: kill(s.Dispatchers...)},
		{name: "kill -9 nsqd", inject: s.killNSQD},
		{name: "restart Redis", harm: losesRedis, inject: s.crashRedis},
	}
	for i := range all {
		all[i].least = longestSilence + 2*time.Second
	}
	return all
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func kill(processes ...*rig.Process) func() func() {
	return func() func() {
		for _, p := range processes {
			p.Kill()
		}
		return func() {
			for _, p := range processes {
				p.Start()
			}
		}
	}
}

func freeze(p *rig.Process) func() func() {
	return func() func() {
		p.Signal(syscall.SIGSTOP)
		return func() { p.Signal(syscall.SIGCONT) }
	}
}

type tampering struct {
	name  string
	apply func(*rig.Link)
}

var (
	cut         = tampering{"cut", (*rig.Link).Cut}
	loseReplies = tampering{"lose the replies of", (*rig.Link).LoseReplies}
)

func slowBy(delay time.Duration) tampering {
	return tampering{fmt.Sprint("add ", delay, " to"), func(link *rig.Link) { link.Slow(delay) }}
}

func tamper(path string, link *rig.Link, how tampering) fault {
	return fault{name: how.name + " " + path, part: path, inject: func() func() {
		how.apply(link)
		return link.Mend
	}}
}

func (s *site) killNSQD() func() {
	s.NSQDs[0].Kill()
	return func() {
		s.NSQDs[0].Start()
		s.NSQDs[0].AwaitReady()
	}
}

// repeatMessages sends each message twice more: at once, and after its lease.
func (s *site) repeatMessages() func() {
	config := nsq.NewConfig()
	config.OutputBufferSize = -1
	producer, err := nsq.NewProducer(s.NSQDs[0].Addr, config)
	require.NoError(s.t, err)
	producer.SetLogger(nil, nsq.LogLevelMax)
	var (
		seen  sync.Map
		spies []*nsq.Consumer
	)
	for _, account := range []string{east, west, busy} {
		topic := transport.Topic(account)
		spy, err := nsq.NewConsumer(topic, "spy#ephemeral", config)
		require.NoError(s.t, err)
		spy.SetLogger(nil, nsq.LogLevelMax)
		spy.AddHandler(nsq.HandlerFunc(func(message *nsq.Message) error {
			if _, repeated := seen.LoadOrStore(string(message.Body), true); repeated {
				return nil
			}
			return cmp.Or(producer.Publish(topic, message.Body), producer.DeferredPublish(topic, lease+lease/4, message.Body))
		}))
		require.NoError(s.t, spy.ConnectToNSQD(s.NSQDs[0].Addr))
		spies = append(spies, spy)
	}
	return func() {
		for _, spy := range spies {
			spy.Stop()
		}
		producer.Stop()
	}
}

func (s *site) crashPostgres() func() {
	s.postgres.Kill()
	return func() { require.NoError(s.t, s.postgres.Start(s.t.Context())) }
}

// crashRedis brings Redis back empty or, if it once was a replica, as it was then.
func (s *site) crashRedis() func() {
	s.redis.Kill()
	return func() { require.NoError(s.t, s.redis.Start(s.t.Context())) }
}

func (s *site) failOver() func() {
	replica := s.redis.Replica()
	replica.Do("replicaof", "no", "one")
	return func() {
		s.redis.Kill()
		s.redis = replica
		for _, link := range s.redisLinks {
			link.Point(replica.Addr())
		}
	}
}

// inflict runs faults in a random order, each starting a random time after the last.
func (s *site) inflict(random *rand.Rand, faults []fault) {
	type step struct {
		at time.Duration
		do func()
	}
	var (
		steps  []step
		next   time.Duration
		freeAt = map[string]time.Duration{}
	)
	upTo := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	for _, i := range random.Perm(len(faults)) {
		f, from := faults[i], max(next, freeAt[faults[i].part])
		next, freeAt[f.part] = next+upTo(3*time.Second), from+f.least+200*time.Millisecond+upTo(1500*time.Millisecond)
		var (
			began time.Time
			heal  func()
		)
		steps = append(steps, step{from, func() { began, heal = time.Now(), f.inject() }}, step{freeAt[f.part], func() {
			heal()
			s.record(func(h *history) { h.Faults = append(h.Faults, outage{span{began, time.Now()}, f.name, f.harm}) })
		}})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	var now time.Duration
	for _, step := range steps {
		time.Sleep(step.at - now)
		now = step.at
		step.do()
	}
}
