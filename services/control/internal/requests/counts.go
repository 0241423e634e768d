package requests

import (
	"context"
	"strconv"
	"sync"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// countsKey is a hash of outcomes by scene, shared by the replicas.
const countsKey = "sp:scene-counts"

type sceneCounts struct {
	mu      sync.Mutex
	pending map[sceneOutcome]int64
}

type sceneOutcome struct {
	scene   string
	outcome pb.CheckOutcome
}

func (s sceneOutcome) field() string { return s.scene + ":" + s.outcome.String() }

// Count counts the outcomes of a scene's requests.
func (r *Requester) Count(scene string, requests []*Request) {
	r.counts.mu.Lock()
	defer r.counts.mu.Unlock()
	if r.counts.pending == nil {
		r.counts.pending = map[sceneOutcome]int64{}
	}
	for _, request := range requests {
		r.counts.pending[sceneOutcome{scene, request.Outcome}]++
	}
}

// FlushCounts adds this replica's counts to those in Redis.
func (r *Requester) FlushCounts(ctx context.Context) error {
	r.counts.mu.Lock()
	pending := r.counts.pending
	r.counts.pending = nil
	r.counts.mu.Unlock()
	pipe := r.schedule.Redis.Pipeline()
	for key, n := range pending {
		pipe.HIncrBy(ctx, countsKey, key.field(), n)
	}
	_, err := pipe.Exec(ctx)
	return err
}

// SceneCounts gives a function that looks a scene's counts up. If Redis is away they are absent.
func (r *Requester) SceneCounts(ctx context.Context) func(scene string) *pb.CheckScene_Counts {
	_ = r.FlushCounts(ctx) // The read fails too.
	fields, err := r.schedule.Redis.HGetAll(ctx, countsKey).Result()
	return func(scene string) *pb.CheckScene_Counts {
		if err != nil {
			return nil
		}
		count := func(outcome pb.CheckOutcome) int64 {
			n, _ := strconv.ParseInt(fields[sceneOutcome{scene, outcome}.field()], 10, 64)
			return n
		}
		return &pb.CheckScene_Counts{
			Queued: count(pb.CheckOutcome_CHECK_OUTCOME_QUEUED), Merged: count(pb.CheckOutcome_CHECK_OUTCOME_MERGED),
			CoolingDown: count(pb.CheckOutcome_CHECK_OUTCOME_COOLING_DOWN),
		}
	}
}
