package impact

func HasSettingVerdict(name string) bool { return settingVerdicts[name] != nil }
