package catalog

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/simpoll/simpoll/services/control/internal/db"
)

// ErrWrongKey means that a stored secret was sealed with another key.
var ErrWrongKey = errors.New("neither it nor any of SIMPOLL_OLD_SECRET_KEYS is the key that the stored secrets were encrypted with")

const keyIDBytes = 4

// Sealer encrypts secrets for PostgreSQL. A sealed value starts with its key's id.
type Sealer struct {
	keyID string
	keys  map[string]cipher.AEAD
}

// NewSealer takes 32 bytes in base64.
func NewSealer(key string) (s *Sealer, err error) {
	s = &Sealer{keys: map[string]cipher.AEAD{}}
	s.keyID, err = s.add(key)
	return s, err
}

// AlsoOpen adds keys that open, but do not seal.
func (s *Sealer) AlsoOpen(keys []string) error {
	for i, key := range keys {
		if _, err := s.add(key); err != nil {
			return fmt.Errorf("key %d %w", i+1, err)
		}
	}
	return nil
}

func (s *Sealer) add(key string) (id string, err error) {
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(key))
	if err != nil || len(raw) != 32 {
		return "", errors.New("must be 32 bytes in base64, as from `openssl rand -base64 32`")
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(raw)
	id = string(digest[:keyIDBytes])
	s.keys[id], err = cipher.NewGCMWithRandomNonce(block)
	return id, err
}

// Seal encrypts a secret, and binds it to its owner so that it opens for no other.
func (s *Sealer) Seal(secret []byte, owner string) []byte {
	return s.keys[s.keyID].Seal([]byte(s.keyID), nil, secret, []byte(owner))
}

// Open is the inverse of Seal.
func (s *Sealer) Open(sealed []byte, owner string) ([]byte, error) {
	key := s.keys[string(sealed[:min(len(sealed), keyIDBytes)])]
	if key == nil {
		return nil, ErrWrongKey
	}
	return key.Open(nil, nil, sealed[keyIDBytes:], []byte(owner))
}

// sealedColumns are all that hold secrets. A secret's owner is the prefix and its row's id.
var sealedColumns = []struct{ table, column, ownerPrefix string }{
	{"tb_carrier_account", "sealed_credentials", credentialsOwner("")},
	{"tb_webhook", "sealed_secret", "webhook:"},
}

// Reseal seals with the current key each stored secret that has another, and says how many there were.
func (c *Catalog) Reseal(ctx context.Context) (found int, err error) {
	for _, place := range sealedColumns {
		rows, err := db.Rows[struct {
			ID     string
			Sealed []byte
		}](ctx, c.pool, fmt.Sprintf("SELECT id::text, %s FROM %s WHERE position($1 IN %[1]s) <> 1", place.column, place.table), []byte(c.Sealer.keyID))
		if err != nil {
			return found, err
		}
		for _, row := range rows {
			owner := place.ownerPrefix + row.ID
			secret, err := c.Sealer.Open(row.Sealed, owner)
			if err != nil {
				return found, fmt.Errorf("%s: %w", owner, err)
			}
			// A secret that has been replaced in the meantime is left alone.
			if _, err := c.pool.Exec(ctx, fmt.Sprintf("UPDATE %s SET %s = $3 WHERE id::text = $1 AND %[2]s = $2", place.table, place.column),
				row.ID, row.Sealed, c.Sealer.Seal(secret, owner)); err != nil {
				return found, err
			}
			found++
		}
	}
	return found, nil
}
