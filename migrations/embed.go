// Package migrations holds the PostgreSQL schema, which control applies at start.
package migrations

import "embed"

// Files are goose migrations.
//
//go:embed *.sql
var Files embed.FS
