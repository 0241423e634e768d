package lab

import "github.com/prometheus/procfs"

// Pids names processes. Several may share a name.
type Pids map[int]string

const ticksPerSecond = 100

// CPU is the seconds that the named processes and their children have used.
// It is empty on a system without /proc.
func (pids Pids) CPU() map[string]float64 {
	seconds := map[string]float64{}
	all, _ := procfs.AllProcs()
	for _, process := range all {
		stat, err := process.Stat()
		name, own := pids[stat.PID]
		switch {
		case err != nil:
		case name == Benchmark:
			seconds[name] += stat.CPUTime()
		case own:
			seconds[name] += stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/ticksPerSecond
		case pids[stat.PPID] != "" && pids[stat.PPID] != Benchmark:
			seconds[pids[stat.PPID]] += stat.CPUTime()
		}
	}
	return seconds
}

// Resident is the bytes of memory that the process holds.
func (p *Process) Resident() (int, error) {
	process, err := procfs.NewProc(p.Pid())
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.ResidentMemory(), err
}

// Since is the CPU seconds used after an earlier reading, over a divisor.
func (pids Pids) Since(before map[string]float64, divisor float64) map[string]float64 {
	used := pids.CPU()
	for process := range used {
		used[process] = (used[process] - before[process]) / divisor
	}
	return used
}
