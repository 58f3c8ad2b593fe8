component(webhooks PUBLIC client db PRIVATE logging PkgConfig::sodium)
