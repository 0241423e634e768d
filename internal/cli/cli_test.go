package cli

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func TestTableLinesUpWideCharacters(t *testing.T) {
	var out bytes.Buffer
	(&printer{stdout: &out}).table([][]string{{"车载终端", "a"}, {"POS", "b"}, {"\x1b[2J\n", "c"}})
	assert.Equal(t, "车载终端   a\nPOS        b\n\\x1b[2J\\n  c\n", out.String())
}

func TestHarmlessLeavesNothingThatSteersATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + "\u202e" + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		for _, r := range harmless(text) {
			require.False(t, unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp), "%U", r)
		}
	})
}

func TestFlagsSetTheirFields(t *testing.T) {
	for _, c := range []struct {
		field, text string
		want        proto.Message
	}{
		{"carddata_check_interval", "10m", &pb.PollingConfig{CarddataCheckInterval: new(int32(600))}},
		{"carddata_check_interval", "90", &pb.PollingConfig{CarddataCheckInterval: new(int32(90))}},
		{"carddata_check_interval", "0", &pb.PollingConfig{CarddataCheckInterval: new(int32(0))}},
		{"card_condition", "not-real-name", &pb.PollingConfig{CardCondition: pb.CardCondition_CARD_CONDITION_NOT_REAL_NAME.Enum()}},
		{"card_condition", "any", &pb.PollingConfig{CardCondition: pb.CardCondition_CARD_CONDITION_UNSPECIFIED.Enum()}},
		{"usage_limit_bytes", "1.5GB", &pb.CardInput{UsageLimitBytes: new(int64(3 << 29))}},
		{"checks", "carddata, CHECK_TYPE_PACKAGE", &pb.CheckScene{Checks: []pb.CheckType{pb.CheckType_CHECK_TYPE_CARDDATA, pb.CheckType_CHECK_TYPE_PACKAGE}}},
		{"credentials", "key=a=b,c", &pb.CarrierAccount{Credentials: map[string]string{"key": "a=b,c"}}},
		{"qps", "0.5", &pb.CarrierAccount{Qps: new(0.5)}},
	} {
		got := c.want.ProtoReflect().New()
		require.NoError(t, fieldFlag{got, fieldOf(c.want, c.field)}.Set(c.text))
		assert.True(t, proto.Equal(c.want, got.Interface()), "%s %s gave %v", c.field, c.text, got.Interface())
	}
}

func TestAPrintedIntervalCanBeGivenBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		interval := rapid.Int32Range(1, 31622400).Draw(t, "seconds")
		value, err := parseValue(fieldOf(&pb.PollingConfig{}, "package_check_interval"), span(time.Duration(interval)*time.Second))
		require.NoError(t, err)
		require.EqualValues(t, interval, value.Int())
	})
}

func TestBadCommandLinesAreRefusedBeforeAnyCall(t *testing.T) {
	for line, want := range map[string]string{
		"nonsense":           "unknown command",
		"cards nonsense":     "unknown command",
		"cards show":         "ICCID is missing",
		"cards show 1 2":     `unexpected argument "2"`,
		"configs show seven": "want a whole number",
		"configs update 1":   "nothing to change",
		"configs create --carddata-interval 1.5s":      "want whole seconds",
		"configs create --carddata-interval 9000000h":  "want whole seconds",
		"cards list --status asleep":                   "want one of test_ready, inventory, active",
		"cards update 1 --usage-limit lots":            "want bytes",
		"accounts create a":                            `"connector" not set`,
		"accounts update a --credential hunter2":       "want key=value",
		"accounts update a --credentials-file -":       "want a JSON object",
		"check":                                        "pick the cards in one way",
		"check 89860400000000000011 --account a":       "pick the cards in one way",
		"check --all --scene order_paid":               "a job has none",
		"stop --account= --category trial --yes":       "--account picks nothing",
		"stop 123":                                     "is not an ICCID",
		"stop --category trial":                        "add --yes",
		"stop 89860400000000000011 --deadline someday": "want a time",
		"alerts handle":                                "either alert ids or --account",
		"simulate --listen :7710":                      "not a loopback address",
		"simulate --format fax":                        "unknown format",
		"completion tcsh":                              "unknown command",
	} {
		var stdout, stderr bytes.Buffer
		// No connection can be made to an empty list of addresses.
		code := Run(t.Context(), append(strings.Fields(line), "--control", "passthrough:///"), strings.NewReader("hunter2"), &stdout, &stderr)
		assert.Equal(t, exitUsage, code, line)
		assert.Contains(t, stderr.String(), want, line)
		assert.NotContains(t, stderr.String(), "hunter2", line)
		assert.Empty(t, stdout.String(), line)
	}
}

func TestShellWordQuotesWhatAShellWouldRead(t *testing.T) {
	assert.Equal(t, "/tmp/a.b", shellWord("/tmp/a.b"))
	assert.Equal(t, `'it'\''s $(here)'`, shellWord("it's $(here)"))
}

func TestEveryCommandIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !cmd.HasSubCommands() {
			documented := bytes.Contains(manual, []byte("`"+strings.TrimPrefix(cmd.CommandPath(), "simpoll ")))
			assert.True(t, documented, cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check((&app{api: newAPI(), printer: &printer{}}).rootCommand())
}
