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
