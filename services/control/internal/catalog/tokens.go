package catalog

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

const (
	// AdminName is the name of SIMPOLL_ADMIN_TOKEN.
	AdminName = "admin"
	// tokenPrefix lets people and scanners tell a token from other text.
	tokenPrefix = "simpoll_"
	maxTokens   = 1000
)

// Tokens holds them all, the revoked and expired too.
var Tokens = db.NewTable[*pb.Token]("tb_api_token", "id", "secret")

// Digest is what is kept of a token. Tokens are random, so a fast hash suffices.
type Digest = [sha256.Size]byte

// Token is nil unless the digest is that of a token which works now.
func (s *Snapshot) Token(digest Digest) *pb.Token {
	if token := s.tokens[digest]; token != nil && (token.GetExpiresAt() == nil || time.Now().Before(token.GetExpiresAt().AsTime())) {
		return token
	}
	return nil
}

// FindToken is Token, but goes to the database for one that another replica may just have made.
func (c *Catalog) FindToken(ctx context.Context, secret string) (*pb.Token, error) {
	digest := sha256.Sum256([]byte(secret))
	if token := c.Current().Token(digest); token != nil || !strings.HasPrefix(secret, tokenPrefix) {
		return token, nil
	}
	// However many wrong tokens come, they take one connection.
	if err := c.strangers.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.strangers.Release(1)
	snapshot, err := c.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.Token(digest), nil
}

func (s *Snapshot) loadTokens(ctx context.Context, tx pgx.Tx) error {
	const live = "WHERE revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now()) ORDER BY id"
	tokens, err := Tokens.Select(ctx, tx, live)
	if err != nil {
		return err
	}
	digests, err := db.Column[[]byte](ctx, tx, "SELECT digest FROM tb_api_token "+live)
	s.tokens = make(map[Digest]*pb.Token, len(tokens))
	for i, digest := range digests {
		s.tokens[Digest(digest)] = tokens[i]
	}
	return err
}

// CreateToken adds a token. Only its result has the secret.
func (c *Catalog) CreateToken(ctx context.Context, given *pb.Token) (*pb.Token, error) {
	token := proto.CloneOf(given)
	token.Secret, token.CreatedAt, token.RevokedAt = "", timestamppb.Now(), nil
	token.Accounts = slices.Compact(slices.Sorted(slices.Values(given.GetAccounts())))
	secret := tokenPrefix + rand.Text() + rand.Text()
	digest := sha256.Sum256([]byte(secret))
	if _, err := c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		if err := s.checkToken(given); err != nil {
			return err
		}
		ids, err := Tokens.NextIDs(ctx, tx, 1)
		if err != nil {
			return err
		}
		token.Id = int32(ids[0])
		if err := Tokens.Put(ctx, tx, token); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, "UPDATE tb_api_token SET digest = $2 WHERE id = $1", token.GetId(), digest[:])
		return err
	}); err != nil {
		return nil, err
	}
	token.Secret = secret
	return token, nil
}

func (s *Snapshot) checkToken(given *pb.Token) error {
	if given.GetId() != 0 || given.GetSecret() != "" {
		return fault.Invalid("", "id and secret are set by simpoll")
	}
	if at := given.GetExpiresAt(); at != nil && (!at.IsValid() || !at.AsTime().After(time.Now())) {
		return fault.Invalid("expires_at", "must be a time in the future")
	}
	for i, account := range given.GetAccounts() {
		if s.Account(account) == nil {
			return fault.Invalid(fmt.Sprintf("accounts[%d]", i), "there is no account %.48q", account)
		}
	}
	// The audit log knows a token by its name.
	taken, working := given.GetName() == AdminName, 0
	for digest := range s.tokens {
		if token := s.Token(digest); token != nil {
			taken, working = taken || token.GetName() == given.GetName(), working+1
		}
	}
	if taken {
		return fault.Exists("token named", given.GetName())
	}
	if working >= maxTokens {
		return fault.Refused("there are %d tokens, which is the most: revoke one", maxTokens)
	}
	return nil
}

// RevokeToken ends a token, if there is one with the id that has not been revoked.
func (c *Catalog) RevokeToken(ctx context.Context, id int32) error {
	_, err := c.change(ctx, func(tx pgx.Tx, _ *Snapshot) error {
		_, err := tx.Exec(ctx, "UPDATE tb_api_token SET revoked_at = now() WHERE id = $1 AND revoked_at IS NULL", id)
		return err
	})
	return err
}
