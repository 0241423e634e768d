package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/test/rig"
)

const importCall = "POST /v1/iot-cards:import?"

func sampleFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../libs/cardfile/testdata/" + name)
	require.NoError(t, err)
	return data
}

func fileOf(lines ...string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }

// importOutcome is a reply in a line, without the errors' words.
func importOutcome(reply JSON) string {
	return fmt.Sprintf("applied %v, created %v, updated %v, bad rows %v", reply["applied"], reply["created"], reply["updated"], pluck(list(reply, "errors"), "row"))
}

func rowsIn(t *testing.T, r *rig.Rig, table string) (n int) {
	t.Helper()
	sql(t, r, "SELECT count(*) FROM "+table, &n)
	return n
}

func awaitNoStaging(t *testing.T, r *rig.Rig) {
	t.Helper()
	r.Eventually("staging to be cleared", func() bool { return rowsIn(t, r, "tb_card_import")+rowsIn(t, r, "tb_card_import_row") == 0 })
}

// beginUpload sends the start of a file that claims to be of some size.
func beginUpload(t *testing.T, r *rig.Rig, size int64, part []byte) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.Controls[0].HTTP)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "%saccount=a HTTP/1.1\r\nHost: control\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", importCall, r.Token, size, part)
	require.NoError(t, err)
	return conn
}

func TestEverySampleFileGivesItsResult(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	for name, words := range map[string][]string{
		"rounded.csv": {"row:3", "rounded", "Text"}, "rounded.xlsx": {"row:3", "Text"}, "conflict.csv": {"row:4", "row 2", "row 4"},
	} {
		reply := r.REST(importCall+"account=a", sampleFile(t, name))
		assert.Equal(t, false, reply["applied"], name)
		require.Len(t, reply["errors"], 1, name)
		for _, word := range words {
			assert.Contains(t, fmt.Sprint(reply["errors"]), word, name)
		}
	}
	r.Refuses(http.StatusBadRequest, importCall+"account=a", sampleFile(t, "excel-zh-gbk.csv"), "UTF-8", "encoding", "gbk")
	assert.Zero(t, rowsIn(t, r, "tb_iot_card"))

	for name, query := range map[string]string{
		"clean.csv": "", "excel-zh-gbk.csv": "&encoding=gbk", "excel-bom-semicolon.csv": "", "excel-unicode.txt": "",
		"portal-export.csv": "", "portal-export.xlsx": "", "bare-list.txt": "",
	} {
		assert.Equal(t, "applied true, created 6, updated 0, bad rows []", importOutcome(r.REST(importCall+"account=a"+query, sampleFile(t, name))), name)
		assert.Equal(t, "applied true, created 0, updated 6, bad rows []", importOutcome(r.REST(importCall+"account=a"+query, sampleFile(t, name))), name)
		cards := list(r.REST("GET /v1/iot-cards", nil), "cards")
		assert.Equal(t, []any{
			"898602B0000000000014", "89860400000000000011", "89860400000000000012", "898604A1000000000013", "8986110000000000015", "8988280000000000016",
		}, pluck(cards, "iccid"), name)
		if name != "bare-list.txt" {
			assert.Equal(t, []any{"1440000000004", "1440000000001", "1440000000002", "1440000000003", "1410000000005", "882280000000006"}, pluck(cards, "msisdn"), name)
			assert.Equal(t, []any{"车载终端", "水表", "水表", "车载终端", "POS", "Tracker, fleet 2"}, pluck(cards, "category"), name)
		}
		for _, c := range cards {
			r.REST(fmt.Sprint("DELETE /v1/iot-cards/", c["iccid"]), nil)
		}
	}
	awaitNoStaging(t, r)
}

func TestAFileIsJudgedWholeBeforeItIsStored(t *testing.T) {
	r := start(t)
	r.Account("a", JSON{"time_zone": "Asia/Shanghai"}, Behaviour{})
	elsewhere, c := r.Account("b", nil, Behaviour{}).AddIn("kept", 1)[0], rig.NewICCIDs(6)
	file := fileOf("SIM No,account,msisdn,category,status,status checked at,usage [MB],usage_as_of",
		c[0]+",,100,,active,2020-06-01 08:00,,",
		c[1]+",nowhere",
		elsewhere+",,200",
		c[2]+",,,,active,2999-01-01",
		c[0]+",,100,meter,,,2,",
		c[3]+",,300",
		c[3]+",,301",
		"no card",
		c[4]+",,,,,,1,2999-01-01",
		c[5]+",b")
	call := importCall + url.Values{"account": {"a"}, "columns[SIM No]": {"iccid"}, "columns[usage [MB]]": {"used_bytes"}}.Encode()

	assert.Equal(t, "applied false, created 0, updated 0, bad rows [3 4 5 8 9 10]", importOutcome(r.REST(call, file)))
	dry := r.REST(call+"&dry_run=true&allow_move=true", file)
	assert.Equal(t, "applied false, created 2, updated 1, bad rows [3 5 8 9 10]", importOutcome(dry))
	preview := dry["preview"].(JSON)
	assert.Equal(t, JSON{"header": "SIM No", "field": "iccid"}, list(preview, "columns")[0])
	assert.Equal(t, JSON{"row": 3.0, "cells": []any{c[1], "nowhere"}}, list(preview, "rows")[1])
	assert.Equal(t, 1, rowsIn(t, r, "tb_iot_card"))

	assert.Equal(t, "applied true, created 2, updated 1, bad rows [3 5 8 9 10]", importOutcome(r.REST(call+"&skip_bad_rows=true&allow_move=true", file)))
	merged, moved := r.REST("GET /v1/iot-cards/"+c[0], nil), r.REST("GET /v1/iot-cards/"+elsewhere, nil)
	assert.Subset(t, merged, JSON{"msisdn": "100", "category": "meter", "used_bytes": "2097152", "status_read_at": "2020-06-01T00:00:00Z"})
	assert.Subset(t, moved, JSON{"account": "a", "msisdn": "200", "category": "kept"})
	assert.Equal(t, "b", r.Card(c[5]).GetAccount())

	r.Refuses(http.StatusBadRequest, call+"&dryrun=true", file, "dryrun")
	r.Refuses(http.StatusBadRequest, call+"&time_zone=Mars", file, "time_zone")
	r.Refuses(http.StatusBadRequest, importCall+"account=nowhere", file, "no account nowhere")
	r.Refuses(http.StatusBadRequest, importCall+"account=a", []byte{}, "empty")
	rig.NewClient(t, r.Controls[0], "wrong").Refuses(http.StatusUnauthorized, call, file)
}

func TestRepeatsAreFoundAcrossChunks(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	c := rig.NewICCIDs(2)
	file := "iccid,category\n" + strings.Repeat(c[0]+",\n", 4500) + c[0] + ",last\n" + c[1] + ",x\n" + strings.Repeat(c[1]+",y\n", 1200)
	reply := r.REST(importCall+"account=a&skip_bad_rows=true", []byte(file))
	assert.Subset(t, reply, JSON{"created": 1.0, "updated": 0.0, "bad_rows": 1200.0})
	assert.Len(t, reply["errors"], 1000)
	assert.Equal(t, "last", r.Card(c[0]).GetCategory())
}

func TestAFileHasItsOwnSizeLimits(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	for size, part := range map[int64]string{3 << 30: "", 201 << 20: "PK\x03\x04"} {
		head, err := io.ReadAll(io.LimitReader(beginUpload(t, r, size, []byte(part)), 12))
		require.NoError(t, err)
		assert.Equal(t, "HTTP/1.1 413", string(head))
	}
	padded := append(fileOf("iccid,remark"), bytes.Repeat(fileOf(rig.NewICCIDs(1)[0]+","+strings.Repeat("x", 10_000)), 3500)...)
	assert.Equal(t, "applied true, created 1, updated 0, bad rows []", importOutcome(r.REST(importCall+"account=a", padded)))
}

func TestStalledUploadsHoldNothingAndLeaveNothing(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	const uploads = 25 // More than the pool has connections.
	var stalled []net.Conn
	for range uploads {
		stalled = append(stalled, beginUpload(t, r, 1<<20, fileOf(rig.NewICCIDs(3500)...)))
	}
	r.Eventually("every upload to be under way", func() bool { return rowsIn(t, r, "tb_card_import") == uploads })
	account.Add(1)
	assert.EqualValues(t, 1, r.REST(importCall+"account=a", fileOf(rig.NewICCIDs(1)...))["created"])

	for _, conn := range stalled[1:] {
		require.NoError(t, conn.Close())
	}
	r.Eventually("the uploads that hung up to be cleared", func() bool { return rowsIn(t, r, "tb_card_import") == 1 })
	r.Controls[0].Kill()
	r.Controls[0].Start()
	sql(t, r, "UPDATE tb_card_import SET touched_at = touched_at - interval '11 minutes'")
	awaitNoStaging(t, r)
	assert.Equal(t, 2, rowsIn(t, r, "tb_iot_card"))
}

func TestAnAcceptedImportOutlivesItsCallerAndItsReplica(t *testing.T) {
	r := start(t, rig.Options{Controls: 2})
	r.Account("a", JSON{"paused": true}, Behaviour{})
	const cards = 20_000
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	interrupt := func(ctx context.Context, blow func(), wanted int) {
		stream, err := pb.NewTransferServiceClient(r.Conn).ImportCards(ctx)
		require.NoError(t, err)
		require.NoError(t, stream.Send(&pb.ImportCardsRequest{Part: &pb.ImportCardsRequest_Options{Options: &pb.ImportOptions{Account: "a"}}}))
		file := "iccid,status\n" + strings.Join(rig.NewICCIDs(cards), ",active\n") + ",active\n"
		require.NoError(t, stream.Send(&pb.ImportCardsRequest{Part: &pb.ImportCardsRequest_Data{Data: []byte(file)}}))
		require.NoError(t, stream.CloseSend())
		reply, err := stream.Recv()
		require.NoError(t, err)
		blow()
		assert.EqualValues(t, cards, reply.GetProgress().GetTotal())
		require.Less(t, rowsIn(t, r, "tb_iot_card"), wanted, "the blow came too late to show anything")
		r.Eventually("the import to be finished", func() bool { return rowsIn(t, r, "tb_iot_card") == wanted })
	}
	interrupt(ctx, hangUp, cards)
	interrupt(t.Context(), r.Controls[0].Kill, 2*cards)
	assert.Equal(t, 2*cards, rowsIn(t, r, "tb_event"), "one first read for each card")
	assert.EqualValues(t, 2*cards, rig.NewClient(t, r.Controls[1], rig.AdminToken).Stats().GetAccounts()[0].GetCards())
}
