// Command openapi replaces the generated Swagger 2 document with OpenAPI 3.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
)

const (
	source = "api/gen/simpoll.swagger.json"
	target = "api/gen/openapi.json"
)

func main() {
	if err := convert(); err != nil {
		log.Fatal(err)
	}
}

func convert() error {
	text, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	var swagger openapi2.T
	if err := json.Unmarshal(text, &swagger); err != nil {
		return err
	}
	doc, err := openapi2conv.ToV3(&swagger)
	if err != nil {
		return err
	}
	addFileCalls(doc)
	doc.Info = &openapi3.Info{Title: "simpoll", Version: "v1"}
	doc.Components.SecuritySchemes = openapi3.SecuritySchemes{
		"token": {Value: openapi3.NewSecurityScheme().WithType("http").WithScheme("bearer")},
	}
	doc.Security = openapi3.SecurityRequirements{{"token": {}}}
	if text, err = json.MarshalIndent(doc, "", "  "); err != nil {
		return err
	}
	if err := os.WriteFile(target, append(text, '\n'), 0o644); err != nil {
		return err
	}
	return os.Remove(source)
}
