package main

import (
	"net/http"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// addFileCalls describes the calls whose bodies are files, which the protos cannot.
func addFileCalls(doc *openapi3.T) {
	text, flag := openapi3.NewStringSchema(), openapi3.NewBoolSchema()
	columns := query("columns", openapi3.NewObjectSchema().WithAdditionalProperties(text), "Maps headers to fields, as columns[HEADER]=field.")
	columns.Value.Style, columns.Value.Explode = openapi3.SerializationDeepObject, new(true)
	doc.Components.Schemas["ImportResult"] = importResult().NewRef()
	cards := doc.Paths.Value("/v1/iot-cards").Get
	doc.AddOperation("/v1/iot-cards:import", http.MethodPost, &openapi3.Operation{
		OperationID: "ImportCards", Tags: []string{"TransferService"},
		Summary: "Adds and changes cards from a file. One with bad rows answers 200, with errors and applied false.",
		Parameters: openapi3.Parameters{
			query("account", text, "For rows that name none."),
			query("encoding", text, "For text that is not Unicode, such as gbk."),
			query("time_zone", text, "An IANA name, for times that name no zone. By default the account's, or else UTC."),
			columns,
			query("skip_bad_rows", flag, "Imports the good rows of a file that has bad ones."),
			query("dry_run", flag, "Reports what would happen, with a preview, and changes nothing."),
			query("allow_move", flag, "Lets cards change account."),
		},
		RequestBody: &openapi3.RequestBodyRef{Value: openapi3.NewRequestBody().WithRequired(true).WithContent(file())},
		Responses:   responses(cards, openapi3.NewContentWithJSONSchemaRef(openapi3.NewSchemaRef("#/components/schemas/ImportResult", nil))),
	})
	addExport(doc, "/v1/iot-cards", "ExportCards")
	addExport(doc, "/v1/polling-failure-alerts", "ExportAlerts")
}

// importResult is the message of that name, which the generator leaves out because no mapped call has it.
func importResult() *openapi3.Schema {
	type fields = map[string]*openapi3.Schema
	object := func(f fields) *openapi3.Schema { return openapi3.NewObjectSchema().WithProperties(f) }
	list := func(item *openapi3.Schema) *openapi3.Schema { return openapi3.NewArraySchema().WithItems(item) }
	text, number := openapi3.NewStringSchema(), openapi3.NewInt32Schema()
	return object(fields{
		"created": number, "updated": number, "bad_rows": number, "applied": openapi3.NewBoolSchema(),
		"errors": list(object(fields{"row": number, "message": text})),
		"preview": object(fields{
			"columns": list(object(fields{"header": text, "field": text})),
			"rows":    list(object(fields{"row": number, "cells": list(text)})),
		}),
	})
}

// addExport gives the export the filters of its list.
func addExport(doc *openapi3.T, listPath, id string) {
	list := doc.Paths.Value(listPath).Get
	filters := slices.DeleteFunc(slices.Clone(list.Parameters), func(p *openapi3.ParameterRef) bool {
		return p.Value.Name == "page_size" || p.Value.Name == "page_token"
	})
	doc.AddOperation(listPath+":export", http.MethodGet, &openapi3.Operation{
		OperationID: id, Tags: []string{"TransferService"},
		Summary:    "Downloads the whole list as a file. A failure midway breaks the connection.",
		Parameters: append(filters, query("format", openapi3.NewStringSchema().WithEnum("csv", "xlsx"), "csv by default.")),
		Responses:  responses(list, file()),
	})
}

func query(name string, schema *openapi3.Schema, description string) *openapi3.ParameterRef {
	return &openapi3.ParameterRef{Value: openapi3.NewQueryParameter(name).WithSchema(schema).WithDescription(description)}
}

func file() openapi3.Content {
	return openapi3.NewContentWithSchema(openapi3.NewStringSchema().WithFormat("binary"), []string{"application/octet-stream"})
}

// responses are a success, and the errors of another call.
func responses(other *openapi3.Operation, success openapi3.Content) *openapi3.Responses {
	return openapi3.NewResponses(
		openapi3.WithName("200", openapi3.NewResponse().WithDescription("A successful response.").WithContent(success)),
		openapi3.WithName("default", other.Responses.Default().Value))
}
