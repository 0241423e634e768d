package report

import (
	"math"
	"slices"
)

// Median is the middle sample, or the mean of the middle two. There must be one.
func Median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Percentile is the least sample that this percentage of them do not exceed. There must be one.
func Percentile(samples []float64, percent float64) float64 {
	rank := int(math.Ceil(percent * float64(len(samples)) / 100))
	return slices.Sorted(slices.Values(samples))[max(rank, 1)-1]
}

// Ratios divides each sample by its counterpart.
func Ratios(samples, counterparts []float64) []float64 {
	ratios := make([]float64, len(samples))
	for i, sample := range samples {
		ratios[i] = sample / counterparts[i]
	}
	return ratios
}

// Join makes one measure of several that were taken apart, with the mean of their CPU times. There must be one.
func Join(parts []Measure) Measure {
	whole := Measure{Name: parts[0].Name, Unit: parts[0].Unit, CPU: map[string]float64{}}
	for _, part := range parts {
		whole.Samples = append(whole.Samples, part.Samples...)
		for process, micros := range part.CPU {
			whole.CPU[process] += micros / float64(len(parts))
		}
	}
	return whole
}
