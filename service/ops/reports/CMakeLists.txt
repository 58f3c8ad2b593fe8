component(reports PUBLIC db protocol)
