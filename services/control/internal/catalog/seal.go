package catalog

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
)

// ErrWrongKey means that a stored secret was sealed with another key.
var ErrWrongKey = errors.New("it is not the key that the stored secrets were encrypted with")

// Sealer encrypts secrets for PostgreSQL. A sealed value starts with its key's id.
type Sealer struct {
	keyID []byte
	aead  cipher.AEAD
}

// NewSealer takes 32 bytes in base64.
func NewSealer(key string) (*Sealer, error) {
	raw, err := base64.StdEncoding.DecodeString(key)
	if err != nil || len(raw) != 32 {
		return nil, errors.New("must be 32 bytes in base64, as from `openssl rand -base64 32`")
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(raw)
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Sealer{keyID: digest[:4], aead: aead}, err
}

// Seal encrypts a secret, and binds it to its owner so that it opens for no other.
func (s *Sealer) Seal(secret []byte, owner string) []byte {
	return s.aead.Seal(slices.Clone(s.keyID), nil, secret, []byte(owner))
}

// Open is the inverse of Seal.
func (s *Sealer) Open(sealed []byte, owner string) ([]byte, error) {
	n := len(s.keyID)
	if len(sealed) < n || !slices.Equal(sealed[:n], s.keyID) {
		return nil, ErrWrongKey
	}
	return s.aead.Open(nil, nil, sealed[n:], []byte(owner))
}
