package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

func TestTheCommandsInTheDocsWork(t *testing.T) {
	t.Parallel()
	demo := ownDev(t, t.TempDir(), nil, "--demo")
	for _, page := range []string{"README.md", "README.zh-CN.md", "docs/api.md"} {
		text, err := os.ReadFile(filepath.Join(root, page))
		require.NoError(t, err)
		blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(text), -1)
		require.NotEmpty(t, blocks, page)
		for _, block := range blocks {
			// This test runs under those very targets, so they are only checked to exist.
			script := strings.NewReplacer("make ", "make --dry-run >/dev/null MAKE=true ", "127.0.0.1:7701", demo.URL).Replace(block[1])
			shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
			shell.Dir, shell.Env = root, append(os.Environ(), demo.env()...)
			output, err := shell.CombinedOutput()
			assert.NoError(t, err, "%s:\n%s\n%s", page, script, output)
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		pages, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, pages)
		for _, page := range pages {
			text, err := os.ReadFile(page)
			require.NoError(t, err)
			for _, link := range regexp.MustCompile(`\]\(([^):#]+)[#)]`).FindAllStringSubmatch(string(text), -1) {
				_, err := os.Stat(filepath.Join(filepath.Dir(page), link[1]))
				assert.NoError(t, err, page)
			}
		}
	}
}
