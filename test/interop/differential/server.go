// Answers each request with what net/http and encoding/json make of it. Usage: go-server PORT
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"net/url"
	"os"
)

type account struct {
	Quota    *int64    `json:"quota"`
	MaxDisks *int64    `json:"maxDisks"`
	Balance  *int64    `json:"balance"`
	Ratio    *float64  `json:"ratio"`
	Note     *string   `json:"note"`
	Tags     []string  `json:"tags"`
	Owner    *account  `json:"owner"`
	Members  []account `json:"members"`
}

func echo(operation string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		seen := map[string]any{"operation": operation, "name": r.PathValue("name"), "query": r.URL.Query()}
		seen["shop"] = r.Header.Get("X-Shop")
		if cookie, err := r.Cookie("region"); err == nil {
			seen["region"], _ = url.PathUnescape(cookie.Value)
		}
		if operation == "createUser" {
			var body account
			if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			seen["body"] = body
		} else if r.Method == http.MethodPost {
			// Like most handlers, this one never learns of a fault in the form.
			seen["amount"] = r.FormValue("amount")
			seen["body"] = r.PostForm
		}
		json.NewEncoder(w).Encode(seen)
	}
}

func main() {
	for pattern, operation := range map[string]string{
		"GET /v1/records":            "listRecords",
		"GET /v1/records/export":     "exportRecords",
		"GET /v1/records/{name}":     "getRecord",
		"GET /v1/records/{name}/log": "getLog",
		"POST /v1/users":             "createUser",
		"POST /v1/pay":               "pay",
		"POST /v1/uploads":           "upload",
	} {
		http.HandleFunc(pattern, echo(operation))
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], nil))
}
