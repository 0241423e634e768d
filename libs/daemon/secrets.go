package daemon

import (
	"fmt"
	"os"
	"reflect"
	"strings"
)

// Secret is a variable's value, or else what is in the file that the variable NAME_FILE names.
func Secret(name string) (string, error) {
	value, path := os.Getenv(name), os.Getenv(name+"_FILE")
	switch {
	case path == "":
		return value, nil
	case value != "":
		return "", fmt.Errorf("%s and %[1]s_FILE are both set: keep one", name)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", name, err)
	}
	return strings.TrimSpace(string(content)), nil
}

// secrets gives NAME=value for each secret of a settings struct. Other services' files may not be there to read.
func secrets(target any) (variables []string, err error) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(target).Elem()) {
		name := envPrefix + strings.ToUpper(field.Tag.Get("koanf"))
		if field.Tag.Get("secret") == "" {
			continue
		}
		value, err := Secret(name)
		if err != nil {
			return nil, err
		}
		variables = append(variables, name+"="+value)
	}
	return variables, nil
}
