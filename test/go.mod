module github.com/simpoll/simpoll/test

go 1.26.0
