component(reports PUBLIC queries)
