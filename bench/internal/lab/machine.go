package lab

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/prometheus/procfs"
)

// Describe lists the hardware, the versions and the servers' settings.
func (l *Lab) Describe(ctx context.Context) ([]string, error) {
	hardware := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := proc.CPUInfo(); len(cpus) > 0 {
			hardware += " of " + cpus[0].ModelName
		}
		if memory, _ := proc.Meminfo(); memory.MemTotalBytes != nil {
			hardware += fmt.Sprintf(", %d GiB", *memory.MemTotalBytes>>30)
		}
	}
	nsqd, nsqdErr := l.built("nsqd", "--version").Run(ctx)
	versions := runtime.Version() + ", " + strings.TrimSpace(string(nsqd))
	info := l.Redis.InfoMap(ctx, "server")
	return []string{
		hardware, versions,
		fmt.Sprintf("Redis %s: `%s`", info.Item("Server", "redis_version"), RedisSettings),
		fmt.Sprintf("PostgreSQL %s: `%s`", l.DB.PgConn().ParameterStatus("server_version"), PostgresSettings),
	}, errors.Join(nsqdErr, info.Err())
}
