package deploy

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProtosMayNotBreakTheLatestRelease(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	script := write(t, repo, "scripts/check-breaking", read(t, root+"scripts/check-breaking"))
	require.NoError(t, os.Chmod(script, 0o700))
	write(t, repo, "buf.yaml", read(t, root+"buf.yaml"))
	write(t, repo, "api/imports/other.proto", `syntax = "proto3";`)
	git := func(args ...string) {
		output(t, command(t, "git", append([]string{"-C", repo, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...))
	}
	commit := func(fields string) (string, error) {
		git("add", write(t, repo, "api/proto/card.proto", `syntax = "proto3"; import "other.proto"; message Card {`+fields+`}`), filepath.Join(repo, "buf.yaml"))
		git("commit", "--message", "Change the card")
		said, err := command(t, script, tool(t, "buf")).CombinedOutput()
		return string(said), err
	}
	git("init")
	said, err := commit("string iccid = 1;")
	require.NoError(t, err, said)
	assert.Contains(t, said, "no earlier release")

	git("tag", "v0.1.0")
	said, err = commit("string iccid = 1; string msisdn = 2;")
	assert.NoError(t, err, said)
	said, err = commit("string msisdn = 2;")
	assert.Error(t, err)
	assert.Contains(t, said, `"iccid"`)
}
