package imports

import (
	"cmp"
	"slices"

	"github.com/simpoll/simpoll/libs/cardfile"
)

const listedFaults = 1000

// faults counts bad rows, and keeps the first of them.
type faults struct {
	Count int32
	First []cardfile.RowError
}

func (f *faults) add(row int, message string) {
	f.join(faults{1, []cardfile.RowError{{Row: row, Message: message}}})
}

func (f *faults) join(other faults) {
	f.Count += other.Count
	if f.First = append(f.First, other.First...); len(f.First) > 2*listedFaults {
		f.trim()
	}
}

func (f *faults) trim() {
	slices.SortFunc(f.First, func(a, b cardfile.RowError) int { return cmp.Compare(a.Row, b.Row) })
	f.First = f.First[:min(len(f.First), listedFaults)]
}
