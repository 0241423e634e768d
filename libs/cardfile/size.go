package cardfile

import (
	"bufio"
)

// CheckSize refuses a file whose size is known beforehand, without reading it
// up to the limit. It only peeks at r.
func CheckSize(r *bufio.Reader, size int64) error {
	limit := int64(MaxTextBytes)
	if size > MaxXLSXBytes && size <= limit {
		if magic, _ := r.Peek(4); string(magic) == "PK\x03\x04" {
			limit = MaxXLSXBytes
		}
	}
	if size > limit {
		return refuse("the file is larger than %d MiB: split it", limit>>20)
	}
	return nil
}
