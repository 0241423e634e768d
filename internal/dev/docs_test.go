package dev

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/apiclient"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control"
	"github.com/simpoll/simpoll/services/dispatcher"
	"github.com/simpoll/simpoll/services/executor"
)

// These tests are here because only this package may import every service.

func readDoc(t *testing.T, name string) string {
	text, err := os.ReadFile("../../docs/" + name)
	require.NoError(t, err)
	return string(text)
}

func TestTheDocsListEveryVariableWithItsDefault(t *testing.T) {
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^[|-] `(SIMPOLL_\\w+)`(?: \\|(.*?)\\| \\S|$)").FindAllStringSubmatch(readDoc(t, "configuration.md"), -1) {
		documented[row[1]] = strings.TrimSpace(row[2])
	}
	known := map[string]bool{}
	for _, config := range []any{control.DefaultConfig(), dispatcher.DefaultConfig(), executor.DefaultConfig()} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(config)) {
			key := field.Tag.Get("koanf")
			if key == "" || key == "-" {
				continue
			}
			name, value := "SIMPOLL_"+strings.ToUpper(key), reflect.ValueOf(config).FieldByIndex(field.Index)
			if known[name] = true; field.Tag.Get("secret") != "" {
				known[name+"_FILE"] = true
			}
			if value.IsZero() && value.Kind() != reflect.Bool {
				assert.Empty(t, documented[name], name)
			} else {
				assert.Contains(t, documented[name], fmt.Sprintf("`%v`", value), name)
			}
		}
	}
	assert.Equal(t, slices.Sorted(maps.Keys(known)), slices.Sorted(maps.Keys(documented)))
}

func TestTheDocsListEverySystemConfig(t *testing.T) {
	var want []string
	for _, s := range policy.Registry {
		want = append(want, fmt.Sprintf("| `%s` | `%s` | %s | %s |", s.Key, s.Default, s.Range, s.Description))
	}
	assert.Equal(t, want, regexp.MustCompile("(?m)^\\| `polling\\..*").FindAllString(readDoc(t, "configuration.md"), -1))
}

func TestTheDocsGiveTheClientsServiceConfig(t *testing.T) {
	assert.Contains(t, readDoc(t, "security.md"), apiclient.RetryConfig)
}
