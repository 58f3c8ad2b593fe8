component(webhooks PUBLIC client config db PRIVATE logging PkgConfig::sodium)
