component(queries PUBLIC db protocol)
