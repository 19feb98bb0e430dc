package gearsbeam

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// pack splits a program into JSON and its constants, by field. It refuses what JSON would lose,
// which would otherwise be a zero on the workers.
func pack(program reflect.Value) (settings string, constants map[string]source, err error) {
	t := program.Type()
	sent, arrived := reflect.New(t).Elem(), reflect.New(t).Elem()
	sent.Set(program)
	constants = map[string]source{}
	for field, value := range sent.Fields() {
		if !field.IsExported() {
			continue
		}
		if c, ok := value.Addr().Interface().(constant); ok {
			if constants[field.Name] = c.source(); value.IsZero() {
				return "", nil, fmt.Errorf("the field %s is not set; make it with gearsbeam.ConstantOf or ConstantFrom", field.Name)
			}
			value.SetZero()
		}
	}
	text, err := json.Marshal(sent.Interface())
	if err == nil {
		err = json.Unmarshal(text, arrived.Addr().Interface())
	}
	if err != nil {
		return "", nil, fmt.Errorf("its fields must reach the workers as JSON: %w", err)
	}
	for field, value := range sent.Fields() {
		if field.IsExported() && !reflect.DeepEqual(value.Interface(), arrived.FieldByIndex(field.Index).Interface()) {
			return "", nil, fmt.Errorf("the field %s would not reach the workers whole as JSON; export all its parts, and give each Constant a field of its own", field.Name)
		}
	}
	if !reflect.DeepEqual(sent.Interface(), arrived.Interface()) {
		return "", nil, fmt.Errorf("a field that is not exported would not reach the workers, which get only %s", text)
	}
	return string(text), constants, nil
}
