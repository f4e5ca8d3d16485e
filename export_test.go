package main

// The tests are in a package of their own, so that no name in a user's files can collide with theirs.
var AddStacksForTests = addStacks
