package api

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"

	"github.com/simpoll/simpoll/services/control/internal/fault"
)

const defaultPageSize = 100

type pageRequest interface {
	GetPageSize() int32
	GetPageToken() string
}

// A page is the part of a list that follows a key.
type page struct {
	size  int
	after string
}

var errPageToken = fault.Invalid("page_token", "is not one that this list gave")

// tokenMark tells a token from other text that happens to be base64.
const tokenMark = '>'

func parsePage(request pageRequest) (page, error) {
	p := page{size: cmp.Or(int(request.GetPageSize()), defaultPageSize)}
	if request.GetPageToken() == "" {
		return p, nil
	}
	key, err := base64.RawURLEncoding.DecodeString(request.GetPageToken())
	if err != nil || len(key) < 2 || key[0] != tokenMark || slices.ContainsFunc(key, func(b byte) bool { return b < ' ' || b > '~' }) {
		return p, errPageToken
	}
	p.after = string(key[1:])
	return p, nil
}

// parseNumberedPage is for a list that is ordered by a number. The key is 0 on its first page.
func parseNumberedPage(request pageRequest) (p page, key int64, err error) {
	if p, err = parsePage(request); err != nil {
		return p, 0, err
	}
	if key, err = strconv.ParseInt(cmp.Or(p.after, "0"), 10, 64); err != nil {
		return p, 0, errPageToken
	}
	return p, key, nil
}

// limit is how many rows to fetch: one more than fit tells whether there is a next page.
func (p page) limit() int { return p.size + 1 }

// cut trims rows fetched with limit to the page, and gives the next page's token.
func cut[T any](p page, rows []T, key func(T) string) ([]T, string) {
	if len(rows) <= p.size {
		return rows, ""
	}
	return rows[:p.size], base64.RawURLEncoding.EncodeToString([]byte(string(tokenMark) + key(rows[p.size-1])))
}

// pageOf pages a list that is in memory, in order of key.
func pageOf[T any](request pageRequest, all []T, key func(T) string) ([]T, string, error) {
	p, err := parsePage(request)
	if err != nil {
		return nil, "", err
	}
	start, found := slices.BinarySearchFunc(all, p.after, func(item T, after string) int { return cmp.Compare(key(item), after) })
	if found {
		start++
	}
	rows, next := cut(p, all[start:], key)
	return rows, next, nil
}
