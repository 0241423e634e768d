package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

const (
	fine     = pb.Severity_SEVERITY_OK
	doubtful = pb.Severity_SEVERITY_WARNING
	grave    = pb.Severity_SEVERITY_FAILURE
)

// awaitFinding waits for one whose message has some words, and gives the diagnosis.
func awaitFinding(c *rig.Client, severity pb.Severity, subject, words string) (diagnosis *pb.Diagnosis) {
	c.T.Helper()
	c.Eventually(subject+" to be "+severity.String()+": "+words, func() bool {
		diagnosis, _ = pb.NewDoctorServiceClient(c.Conn).Diagnose(c.T.Context(), &emptypb.Empty{})
		return slices.ContainsFunc(diagnosis.GetFindings(), func(f *pb.Finding) bool {
			return f.GetSeverity() == severity && f.GetSubject() == subject && strings.Contains(f.GetMessage(), words)
		})
	})
	for _, finding := range diagnosis.GetFindings() {
		assert.Equal(c.T, finding.GetSeverity() == fine, finding.GetAdvice() == "", "%v", finding)
	}
	return diagnosis
}

func TestTheDoctorFindsWhatIsWrong(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	iccids := account.Add(20)
	r.Config(JSON{"name": "status", "card_status_check_interval": hour})
	awaitFinding(r.Client, fine, "state", "healthy")
	assert.Less(t, awaitFinding(r.Client, fine, "stores", "both have 20 cards").GetSeverity(), grave)
	awaitFinding(r.Client, fine, "redis.clock", "")

	r.Set("polling.usage.warn_percent", "100")
	awaitFinding(r.Client, doubtful, "settings", "does not come before")
	account.Patch(JSON{"paused": true, "auto_stop": true, "qps": 0.001})
	awaitFinding(r.Client, doubtful, "state", "paused")
	awaitFinding(r.Client, doubtful, "settings", "auto_stop")
	awaitFinding(r.Client, doubtful, "settings", "intervals stretch")

	require.NoError(t, r.Redis.HDel(t.Context(), "sp:{a}:cards", card.Squeeze(iccids[0])).Err())
	assert.Equal(t, grave, awaitFinding(r.Client, grave, "stores", "but Redis 19").GetSeverity())
	require.NoError(t, r.Redis.HDel(t.Context(), "sp:{a}:meta", "epoch").Err(), "as the finding advises")
	awaitFinding(r.Client, fine, "stores", "both have 20 cards")
	sql(t, r, "UPDATE tb_iot_card SET revision = 0 WHERE iccid = '"+iccids[1]+"'")
	awaitFinding(r.Client, grave, "stores", iccids[1])

	r.Executors[0].Kill()
	r.Dispatchers[0].Kill()
	awaitFinding(r.Client, grave, "executors", "heartbeat")
	awaitFinding(r.Client, grave, "dispatchers", "heartbeat")

	require.NoError(t, r.Redis.ConfigSet(t.Context(), "maxmemory", "1").Err())
	awaitFinding(r.Client, grave, "redis.memory", "used of")
}

func TestTheDoctorAnswersWhileControlWaits(t *testing.T) {
	r := start(t)
	require.NoError(t, r.Redis.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
	control := r.Controls[0]
	control.Kill()
	control.Start()
	awaitFinding(r.Client, grave, "redis.eviction", "allkeys-lru")
	r.Refuses(http.StatusServiceUnavailable, "GET /v1/polling-stats", nil)
	rig.NewClient(t, control, "wrong").Refuses(http.StatusUnauthorized, "GET /v1/diagnosis", nil)

	control.Kill()
	control.Env["SIMPOLL_POSTGRES_URL"] = "postgres://user:hush@" + testenv.FreeAddr(t) + "/db"
	control.Env["SIMPOLL_REDIS_URL"] = "redis://:hush@" + testenv.FreeAddr(t)
	control.Start()
	awaitFinding(r.Client, grave, "postgres", "cannot reach")
	assert.NotContains(t, awaitFinding(r.Client, grave, "redis", "cannot reach").String(), "hush")
}
