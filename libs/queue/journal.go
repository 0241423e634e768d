package queue

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
)

// Results are the oldest entries of the journal: cards as they were after each notable change, in order.
type Results struct {
	Cards []*card.Card
	// More says that the journal went on.
	More bool
	// entries holds each one's id and size.
	entries []any
}

const (
	// An entry holds from 1 to ScriptCards cards, so reading goes in small steps.
	journalStep  = 32
	journalCards = 2000
)

// Results reads from the start of the journal.
func (q *Queue) Results(ctx context.Context) (Results, error) {
	results := Results{More: true}
	for from := "-"; results.More && len(results.Cards) < journalCards; {
		messages, err := q.Redis.XRangeN(ctx, q.Key("journal"), from, "+", journalStep).Result()
		if err != nil {
			return results, err
		}
		results.More = len(messages) == journalStep
		for _, message := range messages {
			if len(results.Cards) >= journalCards {
				results.More = true
				break
			}
			encoded, _ := message.Values["entry"].(string)
			if err := results.add(encoded); err != nil {
				return results, fmt.Errorf("journal entry %s: %w", message.ID, err)
			}
			results.entries = append(results.entries, message.ID, len(encoded))
			from = "(" + message.ID
		}
	}
	return results, nil
}

func (r *Results) add(encoded string) error {
	entry := &pb.JournalEntry{}
	if err := proto.Unmarshal([]byte(encoded), entry); err != nil {
		return err
	}
	for _, record := range entry.GetCards() {
		c, err := card.Unpack(record.GetIccid(), string(record.GetState()))
		if err != nil {
			return err
		}
		r.Cards = append(r.Cards, c)
	}
	return nil
}

// Trim deletes results that have been stored.
func (q *Queue) Trim(ctx context.Context, results Results) error {
	_, err := q.Run(ctx, trimScript, results.entries...)
	return err
}
