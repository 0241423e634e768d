package localdb

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// find locates a program: on PATH, or where scripts/install-servers puts it.
func find(program string) (string, error) {
	candidates := []string{program}
	for _, pattern := range installDirs() {
		found, _ := filepath.Glob(filepath.Join(pattern, program))
		slices.Reverse(found) // newest version first
		candidates = append(candidates, found...)
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed: run `make servers` in simpoll's checkout, or put it on PATH", program)
}

func installDirs() []string {
	dirs := []string{"/usr/lib/postgresql/[1-9][0-9]/bin"}
	for _, homebrew := range []string{"/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"} {
		dirs = append(dirs, homebrew+"/opt/redis/bin", homebrew+"/opt/postgresql*/bin")
	}
	cache, err := os.UserCacheDir()
	if os.Geteuid() == 0 {
		// Root runs PostgreSQL as nobody, who cannot reach programs in root's home.
		cache, err = "/var/cache", nil
	}
	if err == nil {
		dirs = append(dirs, filepath.Join(cache, "simpoll", "servers", "bin"))
	}
	return dirs
}
