package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

func TestTheImageIsBuiltFromAllThatTheProgramsImport(t *testing.T) {
	t.Parallel()
	const module = "github.com/simpoll/simpoll/"
	allowed := firstGroups(`(?m)^!(.+)$`, read(t, root+".dockerignore"))
	imported := firstGroups("(?m)^"+module+"(.+)$", output(t, exec.CommandContext(t.Context(), "go", "list", "-deps", module+"cmd/...")))
	require.NotEmpty(t, imported)
	for _, dir := range imported {
		assert.True(t, slices.ContainsFunc(allowed, func(top string) bool { return strings.HasPrefix(dir+"/", top+"/") }), ".dockerignore leaves out %s", dir)
	}
}

func TestAReleaseMustBeTheOneThatItsSourceNames(t *testing.T) {
	t.Parallel()
	said, err := command(t, root+"scripts/dist", "v999.0.0", "", "no/platform").CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(said), "is not v999.0.0")
}
